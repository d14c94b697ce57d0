"""The router inside provider SDKs and agent frameworks. Import the module for yours."""
