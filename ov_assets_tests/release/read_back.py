"""Read every number of a report's opening and headline table back from the warehouse.

A phrase has a # for each number, and a query of which one row must give them all. Its named groups fill the query.
A number that no phrase accounts for is reported, so a new sentence needs a line here.
"""

import re
from html import unescape

import numpy as np

from ov_assets.project.folder import Folder
from ov_assets.warehouse.query import reading

NUMBER = r"(?<![\w.])(?<![A-Za-z]-)[+−-]?\d+(?:,\d{3})*(?:\.\d+)?(?!\w)"
CONSTANTS = (
    r"95% CI",  # The level of every interval.
    r"(?<=times )in 100, where guessing gets 50",
    r"Lu et al\. \(2019\)|Cancers 17:3509 \(2025\)",
    r"\bmodule \d\b",  # The name of a simulated gene set.
)
METRICS = {"AUC": "auc", "C-index": "c_index", "Sensitivity": "recall", "AUC at 3 years": "time_auc"}
METRICS |= {"Second assay, balanced accuracy": "mirna_balanced_accuracy"}
MODELS = {"Panel": "final", "Gain from genes": "combined"}
_CI = r"# \( ?# to #\)"
_HEADLINE = "protocol = (SELECT min(protocol) FROM performance WHERE protocol IN ('external', 'nested'))"
_PERFORMANCE = "SELECT {} FROM overall WHERE model = '{}' AND protocol = '{}' AND metric = '{}'"
_RATIO = "SELECT {} FROM hazard_ratios WHERE cohort = 'pooled' AND method = 'univariate' AND {}"
_EVENT = "endpoint = if('{event}' = 'death', 'os', 'rfs') AND variable = 'extremes'"
_LEAD = "(SELECT any_value(model) FROM split_cohorts WHERE is_lead)"
_CALLS = "FROM predictions WHERE cohort = '{cohort}' AND truth = '{truth}' AND call IS NOT NULL"
_PANEL = "SELECT count(*) FROM panels WHERE method = 'final'"
_POOLED = "FROM contrasts WHERE cohort = 'pooled'"
_SETTING = "SELECT {} * value::DOUBLE FROM provenance WHERE kind = 'setting' AND name = '{}'"
_INTERVAL = "value, ci_low, ci_high"


def _overall(columns, model="final", protocol="{protocol}", metric="{metric}"):
    return _PERFORMANCE.format(columns, model, protocol, metric)


PHRASES = {
    # The tiles.
    r"(?P<protocol>External|Nested) (?P<metric>AUC|C-index|accuracy) # # to #; n = #": (
        _overall(f"{_INTERVAL}, n") + f" OR model = {_LEAD} AND protocol = '{{protocol}}' AND metric = '{{metric}}'"
    ),
    r"As published \(optimistic\) # # to #; n = #": _overall(f"{_INTERVAL}, n", "final", "as_published", "{main}"),
    r"(?P<model>[A-Z][a-z]+(?: number)?)(?: alone)?, (?P<protocol>nested|external) # # to #; n = #": (
        _overall(f"{_INTERVAL}, n", "{model}", metric="{main}")
    ),
    r"Ridge baseline # # to #; n = #": _overall(f"{_INTERVAL}, n", "ridge", "nested", "{main}"),
    r"AUC, a cohort left out # # to #; n = #": _overall(f"{_INTERVAL}, n", "cohort_left_out", "nested", "auc"),
    r"(?P<metric>Stability|Second assay, balanced accuracy) # # to #; n = #": (
        f"SELECT {_INTERVAL}, n FROM performance WHERE model = {_LEAD} AND metric = '{{metric}}'"
    ),
    r"HR, (?P<event>recurrence or death|death) # # to #": _RATIO.format("hr, ci_low, ci_high", _EVENT),
    r"Hazard ratio, pooled # # to #; p < #": _RATIO.format("hr, ci_low, ci_high, greatest(p_value, 0.0001)", "true"),
    r"Cell lines # in # samples": "SELECT count(DISTINCT line), count(*) FROM cell_lines",
    r"Groups of cancer lines # # with only one line": "SELECT count(*), count(*) FILTER (size = 1) FROM line_groups",
    r"Patients # # samples": f"SELECT patients, samples {_POOLED}",
    # Any model.
    rf"(?P<protocol>external|nested) (?P<metric>AUC|C-index|accuracy) of {_CI}(?! in)": _overall(_INTERVAL),
    r"panel of # genes \((?P<shown>[^()]*) and # more\)": (
        "SELECT count(*), count(*) - len(split('{shown}', ',')) FROM panels WHERE method = 'final'"
    ),
    r"score of # genes": _PANEL,
    r"right order # times": (
        f"SELECT if(value < 1, least(100 * value, 99), 100) FROM overall WHERE {_HEADLINE} "
        "AND model = 'final' AND metric = '{main}'"
    ),
    r"beat chance in # samples": _overall("n", protocol="external", metric="{main}"),
    r"wrong call to # of the # (?P<truth>\w+) samples of (?P<cohort>\w+)(?:, and left # unclear)?": (
        "SELECT count(*) FILTER (call NOT IN (truth, 'unclear')), count(*), count(*) FILTER (call = 'unclear') "
        f"{_CALLS} AND model IN ('final', 'cohort_left_out') AND protocol IN ('external', 'nested') GROUP BY model"
    ),
    r"rests on only # (?P<truth>\w+) samples": (
        "SELECT count(*) FROM predictions WHERE model = 'final' AND protocol = 'external' AND truth = '{truth}'"
    ),
    # Response.
    rf"nested accuracy of {_CI} in # cell lines": _overall(f"{_INTERVAL}, n", "final", "nested", "accuracy"),
    r"shuffled labels give #": _overall("value", "final", "nested", "permutation_accuracy"),
    r"\(p = #, the least that # shuffles": _overall("value, n", "final", "nested", "permutation_p"),
    r"Ridge regression gives less \(#\)": _overall("value", "ridge", "nested", "accuracy"),
    r"(?:optimistic protocol of +gives|optimistic AUC of) #": _overall("value", "final", "as_published", "{main}"),
    rf"{_CI} for (?P<event>recurrence or death|death)": _RATIO.format("hr, ci_low, ci_high", _EVENT),
    # Cell lines.
    r"The # cancer lines fall into # groups": "SELECT sum(size), count(*) FROM line_groups",
    r"sizes #, #, #, #": "SELECT l[1], l[2], l[3], l[4] FROM (SELECT list(size ORDER BY size DESC) l FROM line_groups)",
    r"learned from # control lines": "SELECT count(DISTINCT line) FROM cell_lines WHERE NOT is_positive",
    # Imaging.
    r"and # image features": "SELECT kept FROM radiomics_models WHERE is_registered",
    r"markers alone by # \(DeLong's p = #\)": (
        "SELECT difference, p_value FROM model_comparisons "
        "WHERE (protocol, model, other) = ('external', 'combined', 'markers')"
    ),
    r"scanner that was left out of training, the AUC is #": _overall("value", "scanner_left_out", "nested", "auc"),
    # Outcome.
    rf"same # samples, the (?P<protocol>\w+) AUC differs by {_CI}": (
        f"SELECT n, {_INTERVAL} FROM gains WHERE (model, baseline, protocol) = ('combined', 'clinical', '{{protocol}}')"
    ),
    rf"Alone, (?P<model>\w+) does best, at {_CI}": _overall(_INTERVAL, "{model}", "nested", "{main}"),
    rf"Leaving out (?P<part>\w+) makes the combined model worse: its AUC falls by {_CI}": (
        f"SELECT {_INTERVAL} FROM gains WHERE model = 'combined' AND protocol = 'nested' AND baseline != '{{part}}'"
    ),
    r"from # with # patients to # with #": (
        "SELECT a.value, a.patients, b.value, b.patients FROM learning_curve a, learning_curve b WHERE b.share = 1"
    ),
    # Prognosis.
    r"in the # patients who have them, goes from # to # \( of the gain, # to #\)": (
        "SELECT a.n, a.value, b.value, c.ci_low, c.ci_high FROM overall a, overall b, overall c "
        "WHERE (a.model, a.metric, b.model, b.metric, c.metric) = "
        "('clinical', 'c_index', 'combined', 'c_index', 'c_index_gain')"
    ),
    r"# signatures were tested": "SELECT count(*) FROM leaderboard WHERE cohort = 'pooled' AND source != '{others}'",
    # Subtypes.
    r"Of # stable splits": "SELECT count(*) FROM splits WHERE status = 'stable'",
    r"sets apart # of # training tumours \((?P<group>\w+)\)": (
        "SELECT count(*) FILTER (call = '{group}'), count(*) FROM predictions "
        "WHERE model = 'final' AND protocol = 'training' GROUP BY cohort"
    ),
    r"stability of #%": f"SELECT 100 * stability FROM splits WHERE model = {_LEAD}",
    rf"hazard ratio is {_CI}, from # events in # patients": _RATIO.format("hr, ci_low, ci_high, events, n", "true"),
    # Comparisons.
    r"# of # features replicate": f"SELECT replicated, tested {_POOLED}",
    r"across # cohorts \(# patients\)": f"SELECT (SELECT count(*) - 1 FROM contrasts), patients {_POOLED}",
    r"(?P<side>Higher in \w+|Lower): (?P<shown>[^.]*) and # more": (
        "SELECT count(*) - len(split('{shown}', ',')) FROM differential_expression "
        "WHERE cohort = 'pooled' AND replicates AND (log2_fc < 0) = ('{side}' = 'Lower')"
    ),
    r"median I² is #%": "SELECT 100 * median(i_squared) FROM differential_expression WHERE cohort = 'pooled'",
    r"at FDR < #": _SETTING.format(1, "fdr"),
    r"About #% of such findings": _SETTING.format(100, "fdr"),
}
_VIEWS = {
    "overall": "FROM performance QUALIFY cohort = 'pooled' OR count(*) OVER (PARTITION BY model, protocol, metric) = 1",
    "line_groups": "SELECT count(DISTINCT line) size FROM cell_lines WHERE is_positive GROUP BY community",
}
_TABLES = """
    cell_lines contrasts differential_expression gains hazard_ratios leaderboard learning_curve model_comparisons panels
    performance predictions provenance radiomics_models split_cohorts splits
"""
_CONTRASTS = {"Samples": "samples", "Patients": "patients", "Lost": "lost", "Tested": "tested", "Differ": "hits"}
_CONTRASTS |= {"Replicate": "replicated"}
_BOARD = {"C-index": "c_index, ci_low, ci_high", "n": "n", "Random p": "random_p"}
_BOARD |= {"Adjusted HR": "adjusted_hr, adjusted_ci_low, adjusted_ci_high"}
_SHARED = """
    SELECT sum(c_index * n) / sum(n) FROM leaderboard WHERE signature = '{}' AND cohort IN (
        SELECT cohort FROM leaderboard WHERE cohort != 'pooled' AND status = 'scored' GROUP BY cohort
        HAVING count(*) = (SELECT count(*) FROM leaderboard WHERE cohort = 'pooled')
    )
"""


def unaccounted(root, study, html):
    """The phrases and cells of a study's page whose numbers are not the warehouse's, and the numbers left over."""
    with reading(Folder(root)) as warehouse:
        views = {it: f"FROM main.{it} WHERE study = '{study}'" for it in _TABLES.split()} | _VIEWS
        start = "WITH " + ", ".join(f"{name} AS ({sql})" for name, sql in views.items())

        def rows_of(sql):
            return np.array(warehouse.execute(f"{start} {sql}").fetchall(), float)

        metrics = warehouse.execute(f"{start} SELECT list(metric) FROM performance").fetchall()[0][0] or ()
        main = next((it for it in ("auc", "permutation_p", "c_index") if it in metrics), "")
        keys = {"main": main.replace("permutation_p", "accuracy"), "others": "panel" * ("Leaderboard of" not in html)}
        claims, rest = _claims_of_opening(html, keys)
        claims += _claims_of_table(html)
        assert claims, f"the page of {study} has no number"
        return [text for text, shown, sql in claims if not _agree(shown, rows_of(sql))] + rest


def _words(html):
    return re.sub(r"\s+", " ", unescape(re.sub(r"<[^>]+>", " ", html.replace("<wbr>", "")))).strip()


def _stored(label, names):
    return names.get(label, label.lower().replace(" ", "_"))


def _agree(shown, rows):
    values = [float(it.replace("−", "-").replace(",", "")) for it in shown]
    rounding = [0.5001 * 10 ** -len(it.partition(".")[2]) for it in shown]
    return len(rows) and (np.abs(rows[:, : len(shown)] - values) <= rounding).all(axis=1).any()


def _claims_of_opening(html, keys):
    """The meanings of terms, such as "0.5 is chance", are the same on every page."""
    opening = re.sub(r'(?s)<dl class="terms">.*?</dl>', "", html.partition("<main>")[2].partition("<nav")[0])
    text, claims = re.sub("|".join(CONSTANTS), "", _words(opening)), []
    for phrase, sql in PHRASES.items():

        def claim(found, sql=sql):
            named = found.groupdict()
            named |= {it: _stored(named[it], METRICS) for it in ("protocol", "model", "metric") if it in named}
            places = set(range(1, found.re.groups + 1)) - set(found.re.groupindex.values())
            claims.append((found[0], [found[at] for at in sorted(places) if found[at]], sql.format(**keys, **named)))
            return "…"

        text = re.sub(phrase.replace("#", f"({NUMBER})"), claim, text)
    return claims, [text[max(it.start() - 40, 0) : it.end() + 20] for it in re.finditer(NUMBER, text)]


def _claims_of_table(html):
    """The first table of performance or of contrasts, else of signatures or of splits. Each cell has its own query."""
    tables = [
        [[_words(it) for it in re.findall(r"(?s)<t[hd]\b[^>]*>(.*?)</t[hd]>", row)] for row in it.split("</tr>")[:-1]]
        for it in re.findall(r"(?s)<table.*?</table>", html)
    ]
    starts = (["Protocol"], ["Cohort", "Contrast"], ["Signature", "C-index"], ["Split"])
    headings, *rows = next(it for start in starts for it in tables if it[0][: len(start)] == start)
    return [
        (f"{cells[0]}, {heading}: {cell}", shown, _query_of_cell(dict(zip(headings, cells, strict=True)), heading))
        for cells in rows
        for heading, cell in zip(headings, cells, strict=True)
        if (shown := re.findall(NUMBER, re.sub("|".join(CONSTANTS), "", cell)))
    ]


def _query_of_cell(row, heading):
    cohort = row.get("Cohort", "").replace(" ", "")
    if "Contrast" in row:
        return f"SELECT {_CONTRASTS[heading]} FROM contrasts WHERE cohort = '{cohort}'"
    if "Signature" in row:
        name = row["Signature"].replace("_ ", "_")
        if heading == "Shared cohorts":
            return _SHARED.format(name)
        return f"SELECT {_BOARD[heading]} FROM leaderboard WHERE cohort = 'pooled' AND signature = '{name}'"
    if "Split" in row:
        where = f"WHERE model = '{row['Split'].replace(' ', '')}'"
        if heading in ("g0", "g1"):
            return f"SELECT count(*) FROM predictions {where} AND protocol = 'training' AND call = '{heading}'"
        return f"SELECT {_stored(heading, {})} FROM splits {where}"
    protocol, model = _stored(row["Protocol"].partition(" n =")[0], {}), _stored(row.get("Model", "Final"), MODELS)
    source = f"performance WHERE cohort = '{cohort}' AND" if cohort else "overall WHERE"
    source += f" protocol = '{protocol}' AND model = '{model}'"
    if heading in ("Protocol", "n"):
        return f"SELECT max(n) FROM {source} AND metric IN ('auc', 'accuracy', 'c_index')"
    metric = _stored(heading, METRICS) + "_gain" * row.get("Model", "").startswith("Gain")
    return f"SELECT {_INTERVAL}, n FROM {source} AND metric = '{metric}'"
