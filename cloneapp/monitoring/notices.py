"""SWEEP: cloneapp.monitoring.alerts"""

from cloneapp.monitoring.alerts import Notices as Notices
