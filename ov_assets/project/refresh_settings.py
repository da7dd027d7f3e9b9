"""The keys of the ``[refresh]`` table: what starts runs while ``ov ui`` is up."""

from pydantic import Field, field_validator

from ov_assets.project.settings import Settings

_NAMED = {"daily": "0 3 * * *", "weekly": "0 3 * * 1", "monthly": "0 3 1 * *"}


class RefreshSettings(Settings):
    sensor: bool = Field(True, description="Whether changed files and settings start a run.")
    quiet_seconds: float = Field(10, ge=0, description="How long a file must stay unchanged to count as complete.")
    schedule: str = Field("weekly", description="daily, weekly, monthly, never, or a cron line in UTC.")

    @field_validator("schedule")
    @classmethod
    def _is_a_schedule(cls, schedule: str) -> str:
        from croniter import croniter

        schedule = " ".join(schedule.lower().split())
        is_cron = len(schedule.split()) == 5 and croniter.is_valid(schedule, strict=True)
        if not (is_cron or schedule in (*_NAMED, "never")):
            raise ValueError(f'"{schedule}" is not daily, weekly, monthly, never, or a cron line such as "0 3 * * 1"')
        return schedule

    @property
    def cron(self) -> str | None:
        return None if self.schedule == "never" else _NAMED.get(self.schedule, self.schedule)
