"""Results on their way from and to other toolkits and evaluation servers."""
