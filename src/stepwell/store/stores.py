"""Everything that one database holds."""

from stepwell.store.admission import SqlAdmission
from stepwell.store.agenda import SqlAgenda
from stepwell.store.budgets import SqlBudgets
from stepwell.store.code import SqlCode
from stepwell.store.connector import Connector
from stepwell.store.database import Database
from stepwell.store.events import SqlEvents
from stepwell.store.firings import SqlFirings
from stepwell.store.forks import SqlForks
from stepwell.store.graphs import GraphCache
from stepwell.store.history import SqlHistory
from stepwell.store.holdings import SqlHoldings
from stepwell.store.homes import SqlHomes
from stepwell.store.inbox import SqlInbox
from stepwell.store.logs import SqlLogs
from stepwell.store.meetings import SqlMeetings
from stepwell.store.notebook import SqlNotebook
from stepwell.store.plans import SqlPlans
from stepwell.store.pruning import SqlPruning
from stepwell.store.pulls import SqlPulls
from stepwell.store.related_runs import SqlRelatedRuns
from stepwell.store.repos import SqlRepos
from stepwell.store.reviews import SqlReviews
from stepwell.store.runs import SqlRunStore
from stepwell.store.skills import SqlSkills
from stepwell.store.spaces import SqlSpaces
from stepwell.store.spend import SqlSpend
from stepwell.store.standstills import SqlStandstills
from stepwell.store.step_reading import SqlStepReading
from stepwell.store.templates import SqlTemplates
from stepwell.store.tickets import SqlTickets
from stepwell.store.triggers import SqlTriggers
from stepwell.store.waits import SqlWaits


class Stores:
    def __init__(self, connector: Connector) -> None:
        self.database = Database(connector)
        self.graphs = graphs = GraphCache()
        self.runs = SqlRunStore(self.database, graphs)
        self.history = SqlHistory(self.database, graphs)
        self.steps = SqlStepReading(self.database, graphs)
        self.triggers = SqlTriggers(self.database, graphs)
        self.firings = SqlFirings(self.database)
        self.events = SqlEvents(self.database)
        self.agenda = SqlAgenda(self.database)
        self.pruning = SqlPruning(self.database)
        self.templates = SqlTemplates(self.database, graphs)
        self.waits = SqlWaits(self.database, graphs)
        self.standstills = SqlStandstills(self.database, graphs)
        self.notebook = SqlNotebook(self.database)
        self.spend = SqlSpend(self.database)
        self.budgets = SqlBudgets(self.database, graphs)
        self.spaces = SqlSpaces(self.database)
        self.repos = SqlRepos(self.database)
        self.tickets = SqlTickets(self.database)
        self.pulls = SqlPulls(self.database)
        self.code = SqlCode(self.database)
        self.skills = SqlSkills(self.database)
        self.meetings = SqlMeetings(self.database)
        self.inbox = SqlInbox(self.database)
        self.related_runs = SqlRelatedRuns(self.database)
        self.reviews = SqlReviews(self.database)
        self.admission = SqlAdmission(self.database)
        self.forks = SqlForks(self.database)
        self.homes = SqlHomes(self.database)
        self.holdings = SqlHoldings(self.database)
        self.logs = SqlLogs(self.database)
        self.plans = SqlPlans(self.database)

    def close(self) -> None:
        self.database.close()
