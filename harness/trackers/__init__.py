"""The interface, SPECs, parameters, loading, and what identifies a tracker."""
