"""The study of Luo, Zhu-Ge and Zhang (2023), with a score for whole sources held out beside theirs."""
