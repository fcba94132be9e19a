/** Answers by key, shared from the moment that they are asked for. A failure is forgotten, so the next caller asks again. */
export class PromiseCache<T> extends Map<string, Promise<T>> {
  obtain(key: string, ask: () => Promise<T>): Promise<T> {
    const known = this.get(key);
    if (known) return known;
    const answer = ask();
    this.set(key, answer);
    answer.catch(() => this.get(key) === answer && this.delete(key));
    return answer;
  }
}
