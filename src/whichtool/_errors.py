"""Every error that whichtool raises."""


class WhichtoolError(Exception):
    """Base of every error that whichtool raises."""


class InputError(WhichtoolError, ValueError):
    """A catalog, example, request or setting that can't be used. The message gives the mend."""


class UnknownToolError(InputError):
    """A name that means no tool in the catalog, or more than one."""


class EncoderError(WhichtoolError):
    """The encoder could not be fetched, loaded or run."""


class LLMError(WhichtoolError):
    """The LLM is set up wrongly, for example with a bad key or model name."""


class StorageError(WhichtoolError):
    """A router could not be saved, or a saved one is damaged or of a newer format."""


class MissingExtraError(WhichtoolError, ImportError):
    """A feature needs packages that are not installed."""
