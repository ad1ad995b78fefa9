# Every container reads this file. The database comes from STEPWELL_DATABASE_URL, since it holds a password.
temporal: {address: "temporal:7233"}
maxConcurrentSteps: 8
