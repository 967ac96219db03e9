"""Itemsets, association rules and recommendations."""
