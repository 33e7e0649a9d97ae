"""EscapeRoom, its hitting times and HiPPO (Al-Shedivat et al., 2018, arXiv:1811.06889)."""
