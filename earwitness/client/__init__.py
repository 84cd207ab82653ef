"""The client of `earwitness serve`. Importing it loads neither torch nor Ray."""

from earwitness.client.asynchronous import AsyncClient, AsyncJob
from earwitness.client.blocking import Client, Job
from earwitness.client.transport import ServerError
from earwitness.services.server.messages import JobStatus

__all__ = ["AsyncClient", "AsyncJob", "Client", "Job", "JobStatus", "ServerError"]
