"""Does once for a whole run what the libraries would do again, with the same result, for each app and client."""

import gc
import ssl
import sys
from functools import cache

from flask import Flask
from jinja2 import BytecodeCache
from werkzeug.routing import Rule


class _CompiledTemplates(BytecodeCache):
    """Keeps compiled templates in memory. Jinja still reads each source, and compiles one that has changed."""

    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self._code[bucket.key, bucket.checksum] = bucket.code


def share_compiled_templates(patch):
    compiled, create = _CompiledTemplates(), Flask.create_jinja_environment

    def create_with_cache(app):
        environment = create(app)
        environment.bytecode_cache = compiled
        return environment

    patch.setattr(Flask, "create_jinja_environment", create_with_cache)


def compile_url_builders_on_use(patch):
    """Werkzeug compiles two functions for each route of each app, and a test calls few of them."""
    compile_builder = Rule._compile_builder

    def defer(rule, append_unknown=True):
        builder = cache(lambda: compile_builder(rule, append_unknown))
        return lambda self, /, **values: builder()(self, **values)

    patch.setattr(Rule, "_compile_builder", defer)


def share_certificates(patch):
    """Each HTTP client would parse every root certificate again."""
    patch.setattr(ssl, "create_default_context", cache(ssl.create_default_context))


def keep_bytecode(patch):
    """Each process that a test starts would compile the package again where bytecode is turned off."""
    patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    patch.setattr(sys, "dont_write_bytecode", False)


def collect_garbage_less():
    """Spare the collector the modules and the collected tests, which live to the end."""
    gc.freeze()
    gc.set_threshold(20_000)
