backup:
  - {schedule: daily}
  - {schedule: daily, keep: 400}
  - {schedule: daily, keep: null, target: {bucket: b}}
  - {schedule: weekly, target: {bucket: b, class: WARM}}
  - {schedule: daily, extra: 1}
  - {keep: 3}
