import { Controller, Inject } from '@nestjs/common';
import { ClientKafka, EventPattern, Payload } from '@nestjs/microservices';
import { lastValueFrom } from 'rxjs';

interface Order {
  id: string;
  weightGrams: number;
}

@Controller()
export class ShippingController {
  constructor(@Inject('KAFKA') private readonly client: ClientKafka) {}

  @EventPattern('orders')
  async ship(@Payload() { id, weightGrams }: Order): Promise<void> {
    // A download has no weight.
    if (weightGrams === 0) return;
    const carrier = weightGrams > 2000 ? 'freight' : 'post';
    await lastValueFrom(this.client.emit('shipments', { key: id, value: { carrier } }));
  }
}
