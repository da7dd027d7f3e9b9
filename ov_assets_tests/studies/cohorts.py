"""Simulated cohorts, read as a project would read them."""

from xml.etree import ElementTree

from ov_assets.cohorts.assays.measurements import read_measurements
from ov_assets.cohorts.assembly import assemble_cohort
from ov_assets.demo.simulator import simulate_cohort
from ov_assets.project.cohort_settings import CohortSettings
from ov_assets.reports.page import Figure
from ov_assets.studies.diagnostic.settings import DiagnosticSettings
from ov_assets.studies.results import combined
from ov_assets_tests.projects import BIOLOGY


def cohort(folder, name, n_tumor=16, n_normal=12, biology=BIOLOGY, **options):
    files = CohortSettings(**simulate_cohort(biology, name, n_tumor, n_normal, **options).write(folder))
    return assemble_cohort(folder, name, files, read_measurements(folder, name, files))


def settings(**keys):
    quick = {"trees": 60, "resamples": 3, "max_panel": 8, "shortlist": 30, "random_panels": 50}
    return DiagnosticSettings(kind="diagnostic", train="any", **quick | {"repeats": 1} | keys)


def step_outputs(steps, given):
    """The output of each step that `given` allows, by name, with all of them combined as `whole`."""
    outputs = {}
    for step in steps:
        known = given | outputs
        if all(name in known for name, is_required in step.parameters.items() if is_required):
            outputs[step.name] = step.function(**{name: known[name] for name in step.parameters if name in known})
    return given | outputs | {"whole": combined(outputs.values())}


def words_in(page, name):
    """Each line of text in the page's figure of that name."""
    blocks = [block for section in page.sections for block in section.blocks]
    (figure,) = [block for block in blocks if isinstance(block, Figure) and block.name == name]
    return [element.text for element in ElementTree.fromstring(figure.picture.svg).findall(".//{*}text")]
