import gc
import sys
from threading import Thread

from django.core.wsgi import get_wsgi_application

from memory.index.embedder import model_name, warm_up
from prism_site.free_memory import release_when_quiet

# What is loaded now lives to the end, so the collector need not visit it, now or later.
gc.disable()
# The model loads outside Python's lock, and so beside Django. Its name is read first, which
# loads the settings and so keeps the two threads from importing the same modules.
model_name()
_model = Thread(target=warm_up, name="model")
_model.start()
# Where it can, REST framework loads `requests` for its test client, which a server never uses.
sys.modules.setdefault("requests", None)  # type: ignore[arg-type]
application = get_wsgi_application()
if sys.modules["requests"] is None:
    del sys.modules["requests"]
_model.join()
gc.freeze()
gc.enable()
release_when_quiet()
