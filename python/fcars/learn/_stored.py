"""What all estimators share: a version on their pickled state, and the columns of their fit."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fcars._native.stored import check_version
from fcars.tables.schema import Schema

_VERSION_KEY = "_fcars_stored_version"


class StoredEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose state, as pickle, joblib and skops save it, carries a version.

    Use it in place of ``BaseEstimator``. A subclass that changes its fitted attributes raises
    ``_stored_version`` and converts the older forms in ``__setstate__``.
    """

    _stored_version: ClassVar[int] = 1

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), _VERSION_KEY: self._stored_version}

    def __setstate__(self, state: dict[str, Any]) -> None:
        version = state.get(_VERSION_KEY) if isinstance(state, dict) else None
        check_version(version, type(self).__name__, self._stored_version)
        super().__setstate__({key: state[key] for key in state if key != _VERSION_KEY})


class TableEstimator(StoredEstimator):
    """An estimator that reads raw tables through a `Schema`. Setting that is a fit's last step."""

    _schema: Schema

    def _set_schema(self, schema: Schema) -> None:
        labels = [field.label for field in schema.fields]
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(label, str) for label in labels):
            self.feature_names_in_ = np.array(labels, dtype=object)
        self.n_features_in_, self._schema = len(labels), schema

    @property
    def left_out_(self) -> dict[Hashable, str]:
        """The columns that the fit did not use, such as identifiers, each with the reason."""
        check_is_fitted(self)
        return self._schema.left_out

    def _named_schema(self, input_features: ArrayLike | None) -> Schema:
        """The schema with the names that `get_feature_names_out` was given, if any."""
        check_is_fitted(self)
        if input_features is None:
            return self._schema
        return self._schema.renamed(
            OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        )

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | ({"_schema": self._schema.stored()} if "_schema" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_schema" in state:
            self._schema = Schema.restored(state["_schema"])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_schema")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
