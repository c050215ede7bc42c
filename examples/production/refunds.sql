CREATE TABLE refunds (
    idempotency_key TEXT NOT NULL,
    order_id TEXT NOT NULL,
    cents INTEGER NOT NULL,
    refunded_by TEXT NOT NULL
);
