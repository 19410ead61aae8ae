import type { Dice } from '../../../compat/harness/dice.ts';
import { FILE_KINDS } from '../directories.ts';
import { avroRecord, avroSchema } from './avro.ts';
import { dumpCommand, start, verifyCommand } from './files.ts';
import { json, jsonSchema } from './json.ts';
import { logins } from './logins.ts';
import { protobufRecords, protobufSchema } from './protobuf.ts';
import { compression, producedBatch, readBatch } from './records.ts';
import { requests } from './requests.ts';
import { serverProperties } from './settings.ts';

export interface Target {
  /** Its inputs in every 1,000. A start costs a hundred times what a batch does. */
  readonly share: number;
  /** The inputs of one round, which is what a seed replays. */
  readonly roundSize: number;
  /** Throws for a failure, and tallies what became of each input. */
  round(dice: Dice, count: number, tally: (outcome: string) => void): Promise<void>;
}

function each(share: number, roundSize: number, tryOne: (dice: Dice) => string | Promise<string>): Target {
  return {
    share,
    roundSize,
    async round(dice, count, tally) {
      for (let index = 0; index < count; index++) tally(await tryOne(dice));
    },
  };
}

export const TARGETS: Record<string, Target> = {
  ...Object.fromEntries(
    Object.keys(FILE_KINDS).map((kind) => [kind, each(0.5, 1, (dice) => start(dice, kind))]),
  ),
  'server.properties': each(2.5, 1, serverProperties),
  verify: each(2, 1, verifyCommand),
  dump: { share: 10, roundSize: 25, round: dumpCommand },
  requests: { share: 160, roundSize: 400, round: requests },
  'guarded-requests': {
    share: 40,
    roundSize: 200,
    round: (dice, count, tally) => requests(dice, count, tally, true),
  },
  logins: { share: 20, roundSize: 100, round: logins },
  'produced-batch': each(260, 100, producedBatch),
  'stored-batch': each(260, 100, readBatch),
  compression: each(240, 100, compression),
  'avro-schema': each(20, 100, avroSchema),
  'avro-record': each(20, 100, avroRecord),
  json: each(10, 100, json),
  'json-schema': each(5, 20, jsonSchema),
  'protobuf-schema': each(10, 50, protobufSchema),
  'protobuf-record': { share: 20, roundSize: 200, round: protobufRecords },
};
