import pytest

pytestmark = pytest.mark.usefixtures("app")


def test_only_paid_orders_are_shipped(broker):
    broker.produce("orders", {"key": "o-1", "value": "cancelled"}, {"key": "o-2", "value": "paid"})

    [shipment] = broker.wait_for_records("shipments", timeoutMs=20_000)
    assert (shipment["key"], shipment["value"]) == ("o-2", "packed")

    # Once the app has committed both orders, whatever it was going to send has been sent.
    broker.wait_for_group("shipping", until="caught-up")
    assert broker.records("shipments") == [shipment]


@pytest.mark.parametrize("effect", [{"error": "NOT_ENOUGH_REPLICAS"}, {"disconnect": "after"}])
def test_a_refusal_or_a_lost_response_ships_an_order_once(broker, effect):
    fault = broker.inject(api="Produce", topic="shipments", times=1, **effect)
    broker.produce("orders", {"key": "o-1", "value": "paid"})

    broker.wait_for_group("shipping", until="caught-up", timeoutMs=20_000)
    assert [shipment["key"] for shipment in broker.records("shipments")] == ["o-1"]
    assert broker.hits(fault) == 1
