schemas:
  payments-value: schemas/payment.avsc
topics:
  shipments: 3
  orders:
    partitions: 3
    records:
      - key: o-1
        value: { item: kettle, price: 24.50 }
        headers: { source: web }
  users:
    config: { cleanup.policy: compact }
    records:
      - { key: u-1, value: Zoë }
  payments:
    records:
      - { key: o-1, value: { order: o-1, amount: 24.50 } }
