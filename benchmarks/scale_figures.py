"""What `benchmarks.scale` prints."""

from pydantic import BaseModel


class Size(BaseModel):
    """One project. Times are in milliseconds, over REST."""

    records: int
    recall_p50: float
    recall_p95: float
    write_p50: float
    status_p50: float
    # The share of a full ranking's top ten that recall's top ten have.
    exactness: float


class FirstRecalls(BaseModel):
    """Medians, in milliseconds."""

    records: int
    after_restart: float
    after_forget: float
    # The call itself, which writes the project's index file again.
    forget: float


class Figures(BaseModel):
    sizes: list[Size]
    first_recalls: FirstRecalls
    # How fast a bulk write of the smallest size is fully indexed, against the embedder by itself.
    loading_share: float
