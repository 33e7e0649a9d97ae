planner:
  rules: own_rules.py:Curious
  rule_options: {patience: 20}
