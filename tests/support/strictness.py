# What administrators switch on against runaway queries. The tests' Hive has it on, so that no SQL comes to need it off.
STRICT = {"hive.mapred.mode": "strict", "hive.exec.dynamic.partition.mode": "strict"}
