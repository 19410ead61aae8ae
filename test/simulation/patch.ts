export interface PlantedFault {
  /** Returns the function that removes the fault. */
  readonly plant: () => () => void;
  readonly symptom: RegExp;
}

/** Patches a method or a getter, and returns the function that restores it. */
export function replace(prototype, name: string, change): () => void {
  const original = Object.getOwnPropertyDescriptor(prototype, name)!;
  const slot = original.get ? 'get' : 'value';
  function faulty(this: unknown, ...args: unknown[]): unknown {
    return change(this, (...given: unknown[]) => original[slot].apply(this, given), ...args);
  }
  Object.defineProperty(prototype, name, { ...original, [slot]: faulty });
  return () => Object.defineProperty(prototype, name, original);
}
