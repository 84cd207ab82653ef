revision, down_revision = "5", "4"


def upgrade() -> None:
    pass
