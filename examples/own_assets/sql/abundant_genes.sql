-- The ten genes with the highest mean, from the table that the asset gene_means returns.
SELECT gene, mean FROM gene_means ORDER BY mean DESC LIMIT 10
