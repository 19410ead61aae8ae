import { type Guarded, guarded, IN_HANDLER } from '../guards/guard.ts';
import * as topics from '../guards/topics.ts';
import * as transactions from '../guards/transactions.ts';
import { addOffsetsToTxn } from './add-offsets-to-txn.ts';
import { addPartitionsToTxn } from './add-partitions-to-txn.ts';
import { describeProducers } from './describe-producers.ts';
import { describeTransactions } from './describe-transactions.ts';
import { endTxn } from './end-txn.ts';
import { initProducerId } from './init-producer-id.ts';
import { listTransactions } from './list-transactions.ts';
import { writeTxnMarkers } from './write-txn-markers.ts';

export const transactionHandlers: Guarded[] = [
  guarded(addOffsetsToTxn, transactions.addOffsetsToTxn),
  guarded(addPartitionsToTxn, IN_HANDLER),
  guarded(describeProducers, topics.describeProducers),
  guarded(describeTransactions, transactions.describeTransactions),
  guarded(endTxn, transactions.endTxn),
  guarded(initProducerId, transactions.initProducerId),
  guarded(listTransactions, transactions.listTransactions),
  guarded(writeTxnMarkers, transactions.writeTxnMarkers),
];
