"""The ports of `cluster`, in SQL. Only a workspace on Temporal loads them."""
