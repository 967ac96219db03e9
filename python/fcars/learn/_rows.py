"""Arguments that have a value for each row of a table."""

from typing import Any

from narwhals.stable.v2.dependencies import is_pandas_dataframe, is_pandas_series


def check_row_order(X: Any, **by_row: Any) -> None:
    """Refuse pandas values that have the labels of `X` in another order.

    pandas would match them by label, and scikit-learn by position. Other indexes cannot be meant
    as labels, so those rows match by position.
    """
    if not _has_index(X):
        return
    for name, values in by_row.items():
        if _has_index(values) and _is_reordered(X.index, values.index):
            raise ValueError(
                f"{name} has the index labels of X in another order; pass {name}.loc[X.index] "
                f"to match rows by label, or {name}.to_numpy() to match them by position"
            )


def _has_index(values: Any) -> bool:
    return is_pandas_series(values) or is_pandas_dataframe(values)


def _is_reordered(index: Any, other: Any) -> bool:
    if len(index) != len(other) or index.nlevels != other.nlevels or index.equals(other):
        return False
    if not (index.is_unique and other.is_unique):
        return False
    # Equal labels of different types, such as int64 and Int64, do not make equal indexes.
    positions = index.get_indexer_for(other)
    return bool(
        len(positions) == len(index)
        and (positions >= 0).all()
        and (positions[1:] < positions[:-1]).any()
    )
