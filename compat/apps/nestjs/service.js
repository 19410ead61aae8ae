/** A microservice that prices orders. Its argument is the broker. Node 20 has no decorator syntax, so they are called. */
import 'reflect-metadata';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { MessagePattern, RpcException, Transport } from '@nestjs/microservices';

class Prices {
  price({ id, quantity, unitCents }) {
    if (quantity < 1) throw new RpcException(`order ${id} is empty`);
    return { id, totalCents: quantity * unitCents };
  }
}
MessagePattern('orders.price')(
  Prices.prototype,
  'price',
  Object.getOwnPropertyDescriptor(Prices.prototype, 'price'),
);
Controller()(Prices);

class Shop {}
Module({ controllers: [Prices] })(Shop);

const service = await NestFactory.createMicroservice(Shop, {
  transport: Transport.KAFKA,
  options: {
    client: { brokers: [process.argv[2]] },
    consumer: { groupId: 'prices' },
    subscribe: { fromBeginning: true },
  },
});
await service.listen();
console.log('listening');
