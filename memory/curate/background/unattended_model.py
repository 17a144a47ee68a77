"""The model for work that nobody watches: each call is counted, and is made only while the user still wants it."""

from __future__ import annotations

from memory.config import Config, load_config
from memory.curate.background.backlog import Backlog
from memory.judge.calls import TIMEOUT_SECONDS
from memory.llm.connecting import BACKGROUND, connect, uses_client
from memory.llm.model import Model, ModelError, Reply, Request
from memory.llm.retry import with_retries
from memory.project import Project
from memory.recall.activity import Activity
from memory.recall.judging import allowance_for


class UnattendedModel:
    def __init__(self, project: Project, config: Config) -> None:
        self._project, self._config = project, config
        self._model = connect(config, timeout=TIMEOUT_SECONDS, caller=BACKGROUND)
        self._allowance = allowance_for(config, Activity(wait=30), BACKGROUND)
        self.calls = 0
        # Of the latest call. A draft whose judge cannot be reached is kept, so this may never have been raised.
        self.last_failure: ModelError | None = None

    def while_on(self, switch: str) -> Model:
        def call(request: Request) -> Reply:
            try:
                self._require_consent(switch)
                self._count_a_call()
                reply = self._model(request)
            except ModelError as error:
                self.last_failure = error
                raise
            self.last_failure = None
            return reply

        return with_retries(call)

    def _require_consent(self, switch: str) -> None:
        now = load_config(self._project)
        if (
            not (now[switch] and now["retrieval.enabled"])
            or now["curation.transport"] != self._config["curation.transport"]
        ):
            raise ModelError("switched off", "the settings were changed while it ran")

    def _count_a_call(self) -> None:
        if uses_client(self._config, BACKGROUND):
            self._allowance.require(spend=False)
            Backlog(self._project.launch.main_root).borrow_a_call(self._config["curation.daily_client_calls"])
        self._allowance.require()
        self.calls += 1
