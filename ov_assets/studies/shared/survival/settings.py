"""The keys of a study of patients' tumours."""

from pydantic import Field

from ov_assets.project.study_settings import Names, StudySettings


class TumourSettings(StudySettings):
    diagnoses: Names | None = Field(
        None, min_length=1, description="Values of `diagnosis` to keep; by default those of primary malignant tumours."
    )
    reference: str | None = Field(
        None, description="The cohort that new samples are scaled against, where `--cohort` is not given."
    )

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        return super().roles | ({"reference": (self.reference,)} if self.reference else {})
