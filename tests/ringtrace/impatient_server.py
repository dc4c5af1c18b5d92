"""The web application, with a second for each piece of a body."""

from ringtrace import request_body
from ringtrace.wsgi import application

__all__ = ["application"]
request_body.PIECE_SECONDS = 1
