fields:
  size: {widget: radios}
  version: {widget: radios}
  backup.keepDays: {label: Days to keep, example: 14}
