"""The modules and lookups of kubernetes.core and the OpenShift collections."""
