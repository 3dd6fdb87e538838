bucket: [logs-a, Logs, a, xn--logs, logs-s3alias, a..b, "日本語", "${x}"]
email: [a@example.org, " a@example.org", a@b@example.org, a@example.com]
size: [10Gi, 10, 0Gi, 1.5Gi, 99999Gi]
emoji: ["👩‍👩‍👧", ab, "é"]
