import pytest

from server.models import shops
from server.session import Session


@pytest.fixture
def sales(db: Session) -> Session:
    """A session on the tables of reference.R."""
    shops.load(db)
    return db
