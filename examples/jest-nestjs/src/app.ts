import 'reflect-metadata';
import { type INestMicroservice, type LogLevel, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ClientsModule } from '@nestjs/microservices';
import { kafka } from './kafka.js';
import { ShippingController } from './shipping.controller.js';

@Module({
  imports: [
    ClientsModule.register([
      { ...kafka, name: 'KAFKA', options: { ...kafka.options, producerOnlyMode: true } },
    ]),
  ],
  controllers: [ShippingController],
})
class AppModule {}

export async function start(logger?: LogLevel[]): Promise<INestMicroservice> {
  const app = await NestFactory.createMicroservice(AppModule, { ...kafka, logger });
  await app.listen();
  return app;
}
