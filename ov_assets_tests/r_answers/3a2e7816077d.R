# For test_consensus.py::test_groups_and_consensus_are_those_of_consensus_cluster_plus
# Run by R 4.2.2, Biobase 2.58.0, BiocGenerics 0.44.0, cluster 2.1.4, ConsensusClusterPlus 1.62.0
scores <- read.csv("scores.csv", row.names = 1, check.names = FALSE)
write.csv(local({

    best <<- function(x, k) kmeans(cmdscale(x, 12), k, nstart = 5)$cluster
    fit <- ConsensusClusterPlus::ConsensusClusterPlus(
        t(scores), maxK = 3, reps = 100, clusterAlg = "best", distance = "euclidean", seed = 1, plot = "pdf")[[3]]
    data.frame(group = fit$consensusClass, fit$consensusMatrix)
    
}), "result.csv")
