"""Django's settings. What a person may change comes from the environment; see docs/settings.md."""

import os
import secrets
import sys

import dj_database_url
import django_stubs_ext
import tzlocal
from psycopg_pool import ConnectionPool

from prism_core.broker_address import broker_address
from prism_host import __version__
from prism_host.launcher.state import require_last_database
from prism_host.local.home import TEMPLATES as TEMPLATE_FOLDER
from prism_host.local.home import Home
from prism_host.protocol.errors import PrismError
from prism_site.review import theme

django_stubs_ext.monkeypatch()

PRISM_HOME = Home.from_environment()
try:
    require_last_database(PRISM_HOME)
    if os.environ.get("PRISM_REDIS_URL"):
        broker_address(PRISM_HOME.redis_url)  # Refuses a wrong one now, and not at the first job.
except PrismError as error:
    sys.exit(str(error))
PRISM_EMBEDDING_MODEL = os.environ.get("PRISM_EMBEDDING_MODEL") or (
    "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
)
# How much of the tri-graph recall uses: "on", "marks" (no graph leg) or "off".
PRISM_GRAPH = os.environ.get("PRISM_GRAPH") or "on"
PRISM_BACKUP_KEEP = int(os.environ.get("PRISM_BACKUP_KEEP") or 7)
PRISM_RATE_LIMIT = int(os.environ.get("PRISM_RATE_LIMIT") or 30_000)
# Set by `prism up`. The web process then runs the chores, and a worker comes only for jobs.
PRISM_SUPERVISED = bool(os.environ.get("PRISM_SUPERVISED"))
REDIS_URL = PRISM_HOME.redis_url
NEO4J_URL = os.environ.get("PRISM_NEO4J_URL", "")
# Where each walk runs while Neo4j is current: "postgresql" or "neo4j". See docs/neo4j.md.
PRISM_IMPACT_STORE = os.environ.get("PRISM_IMPACT_STORE") or "postgresql"
PRISM_RECALL_STORE = os.environ.get("PRISM_RECALL_STORE") or "postgresql"

# Until `prism_prepare` has stored a key, nothing is signed that must outlive the process.
SECRET_KEY = os.environ.get("PRISM_SECRET_KEY") or (
    PRISM_HOME.secret_key_file.read_text()
    if os.access(PRISM_HOME.secret_key_file, os.R_OK)
    else secrets.token_urlsafe(50)
)
LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS = LOOPBACK_HOSTS + os.environ.get("PRISM_ALLOWED_HOSTS", "").replace(",", " ").split()
PRISM_REQUIRE_TLS = os.environ.get("PRISM_REQUIRE_TLS", "").lower() not in ("", "0", "false", "no")
if PRISM_REQUIRE_TLS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 30 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SILENCED_SYSTEM_CHECKS = [
        "security.W008",  # The `require_tls` middleware refuses what Django would redirect.
        "security.W021",  # Joining the browsers' preload list is for a domain's owner to decide.
    ]
# Browsers share cookies between ports, and two homes may run side by side.
SESSION_COOKIE_NAME = f"prism_session_{PRISM_HOME.key}"
CSRF_COOKIE_NAME = f"prism_csrf_{PRISM_HOME.key}"

INSTALLED_APPS = [
    "unfold",
    # It leaves finding the pages to `prism_site.urls`.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "prism_core",
    "projects",
    "memory",
    "trigraph",
    "recall",
    "inbox",
    "kit",
    "migration",
    "backup",
    "prism_site",
]

MIDDLEWARE = [
    "prism_site.http.monitoring.measure_requests",
    "prism_site.middleware.exchange_versions",
    "prism_site.middleware.refuse_foreign_requests",
    "prism_site.middleware.require_tls",
    "django.middleware.security.SecurityMiddleware",
    # A verb's request ends here, so whatever guards verbs must stand above.
    "prism_site.verb_urls.answer_at_once",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "prism_site.middleware.confine_review_pages",
    "prism_site.middleware.refuse_nul_in_forms",
]

ROOT_URLCONF = "prism_site.urls"
VERB_URLCONF = "prism_site.verb_urls"
WSGI_APPLICATION = "prism_site.wsgi.application"
LOGIN_URL = "sign-in"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = tzlocal.get_localzone_name() or "UTC"
USE_I18N = False

DATABASES = {
    "default": dj_database_url.parse(PRISM_HOME.database_url, engine="prism_core.postgresql")
}
DATABASES["default"]["OPTIONS"] = {
    "pool": {
        "min_size": 1,
        "max_size": 32,
        "max_idle": 60,
        "timeout": 10,
        # During an outage, start afresh every two seconds, or the pauses would grow to minutes.
        "reconnect_timeout": 2,
        "reconnect_failed": ConnectionPool.check,
    },
    "server_side_binding": True,
    "prepare_threshold": 2,
    **DATABASES["default"].get("OPTIONS", {}),
}

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATE_FOLDER / "html"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "static/"
# Served from the installed packages, so there is no collectstatic step.
WHITENOISE_USE_FINDERS = True

CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
# A write must not wait for Redis: the sweep sends what could not be sent.
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "max_retries": 0,
    "socket_connect_timeout": 1,
    "socket_timeout": 5,
    # Another application's Celery may share this Redis, with its queue and its `unacked` keys.
    "global_keyprefix": "prism:",
}
CELERY_IMPORTS = ["prism_site.worker"]
CELERY_TASK_DEFAULT_QUEUE = "prism"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "prism_core.authentication.BearerAuthentication",
        "prism_core.authentication.BrowserAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["prism_core.authentication.HasCaller"],
    "DEFAULT_PARSER_CLASSES": ["prism_site.http.responses.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "prism_site.http.responses.AlwaysJSON",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "prism_core.openapi.Schema",
    "EXCEPTION_HANDLER": "prism_site.http.responses.handle_exception",
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Prism",
    "DESCRIPTION": "A memory for software projects. Every verb takes and answers a JSON object.",
    "VERSION": __version__,
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "POSTPROCESSING_HOOKS": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_PERMISSIONS": ["prism_core.authentication.HasCaller"],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

UNFOLD = theme.UNFOLD

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
