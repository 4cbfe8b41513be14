from .gaitrig import register, unregister

__all__ = ["register", "unregister"]
