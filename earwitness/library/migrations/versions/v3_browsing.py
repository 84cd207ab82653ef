revision, down_revision = "3", "2"


def upgrade() -> None:
    pass
