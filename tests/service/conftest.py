from tests.support.service import client, index_file

__all__ = ["client", "index_file"]
