import { useLayoutEffect, useState } from "preact/hooks";

/** Store is a value that several components follow. */
export class Store<T> {
  private readonly followers = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T) {
    this.value = value;
    for (const follow of this.followers) follow(value);
  }

  follow(follower: (value: T) => void) {
    this.followers.add(follower);
    follower(this.value);
    return () => void this.followers.delete(follower);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, show] = useState(store.value);
  useLayoutEffect(() => store.follow(show), [store]);
  return store.value;
}
