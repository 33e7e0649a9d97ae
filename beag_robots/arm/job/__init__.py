"""What an arm does besides going to goals: gripping, carrying, and following a changing cell."""
