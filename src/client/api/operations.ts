// Made from the table in src/admin by test/admin/operation-types.test.ts. Do not edit it.

export interface Operations {
  /** list the queues, by name */
  "queues.list": {
    route: "GET /queues";
    input: {
      /** only those with this text in their name, in upper or lower case */
      search?: string;
      /** the greatest first, by one of ready, unacknowledged, scheduled, consumers, bytes, enqueued, acknowledged */
      sort?: "ready" | "unacknowledged" | "scheduled" | "consumers" | "bytes" | "enqueued" | "acknowledged";
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** add up to five minutes of each queue's depth and rates */
      series?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        name: string;
        /** messages that wait for a consumer */
        ready: number;
        /** messages that a consumer or a transaction holds */
        unacknowledged: number;
        /** messages that wait for their time, or for a retry */
        scheduled: number;
        consumers: number;
        /** the size of all its messages */
        bytes: number;
        /** whether the configuration names it, or it was created or changed through the API */
        declared: boolean;
        temporary: boolean;
        paused: boolean;
        /** since the broker started */
        counters: {
          enqueued: number;
          delivered: number;
          acknowledged: number;
          expired: number;
          deadLettered: number;
          dropped: number;
        };
        /** milliseconds since its oldest ready or unacknowledged message came */
        oldestAge: number | null;
        /** messages a second, over the last five seconds */
        rates: {
          enqueued: number;
          delivered: number;
          acknowledged: number;
        };
        /** up to five minutes of its depth and rates; null if it has been quiet for so long */
        series?: {
          /** when the first point's step began */
          start: string;
          /** the milliseconds from one point to the next */
          step: number;
          depth: Array<number>;
          enqueued: Array<number>;
          acknowledged: Array<number>;
        } | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** show a queue's figures and the settings in effect */
  "queues.inspect": {
    route: "GET /queues/{name}";
    input: {
      /** the queue's name */
      name: string;
      /** add up to five minutes of each queue's depth and rates */
      series?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      /** messages that wait for a consumer */
      ready: number;
      /** messages that a consumer or a transaction holds */
      unacknowledged: number;
      /** messages that wait for their time, or for a retry */
      scheduled: number;
      consumers: number;
      /** the size of all its messages */
      bytes: number;
      /** whether the configuration names it, or it was created or changed through the API */
      declared: boolean;
      temporary: boolean;
      paused: boolean;
      /** since the broker started */
      counters: {
        enqueued: number;
        delivered: number;
        acknowledged: number;
        expired: number;
        deadLettered: number;
        dropped: number;
      };
      /** milliseconds since its oldest ready or unacknowledged message came */
      oldestAge: number | null;
      /** messages a second, over the last five seconds */
      rates: {
        enqueued: number;
        delivered: number;
        acknowledged: number;
      };
      /** up to five minutes of its depth and rates; null if it has been quiet for so long */
      series?: {
        /** when the first point's step began */
        start: string;
        /** the milliseconds from one point to the next */
        step: number;
        depth: Array<number>;
        enqueued: Array<number>;
        acknowledged: Array<number>;
      } | null;
      /** when the oldest delivery that a consumer holds went out */
      unacknowledgedSince: string | null;
      /** the settings in effect, named as in the configuration, in milliseconds and bytes */
      policy: {
        [name: string]: unknown;
      };
      /** for each setting that is not at its default: the pattern that gave it, "api" or "declaration" */
      origins: {
        [name: string]: string;
      };
    };
  };
  /** remove a queue's waiting and scheduled messages */
  "queues.purge": {
    route: "POST /queues/{name}/purge";
    input: {
      /** the queue's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      name: string;
      /** how many messages were removed */
      removed: number;
    };
  };
  /** delete a queue with all its messages, and end its consumers */
  "queues.delete": {
    route: "DELETE /queues/{name}";
    input: {
      /** the queue's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      /** how many messages were removed */
      removed: number;
    };
  };
  /** list the topics that are declared, have a subscription or retain a message */
  "topics.list": {
    route: "GET /topics";
    input: {
      /** only those with this text in their name, in upper or lower case */
      search?: string;
      /** the greatest first, by one of subscriptionCount */
      sort?: "subscriptionCount";
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        name: string;
        subscriptionCount: number;
        /** messages that a new subscription would start with */
        retained: number;
        /** whether the configuration names it, or it was created or changed through the API */
        declared: boolean;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** show a topic's subscriptions and the settings in effect */
  "topics.inspect": {
    route: "GET /topics/{name}";
    input: {
      /** the topic's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      subscriptionCount: number;
      /** messages that a new subscription would start with */
      retained: number;
      /** whether the configuration names it, or it was created or changed through the API */
      declared: boolean;
      /** the settings in effect, named as in the configuration, in milliseconds and bytes */
      policy: {
        [name: string]: unknown;
      };
      /** for each setting that is not at its default: the pattern that gave it, "api" or "declaration" */
      origins: {
        [name: string]: string;
      };
      /** the first 1000 */
      subscriptions: Array<{
        id: string;
        name: string | null;
        clientId: string | null;
        owner: string | null;
        /** its first 100 topics or patterns */
        topics: Array<string>;
        durable: boolean;
        shared: boolean;
        paused: boolean;
        selector: string | null;
        /** messages that wait for a consumer */
        ready: number;
        /** messages that a consumer or a transaction holds */
        unacknowledged: number;
        /** messages that wait for their time, or for a retry */
        scheduled: number;
        consumers: number;
        /** the size of all its messages */
        bytes: number;
        /** since the broker started */
        counters: {
          enqueued: number;
          delivered: number;
          acknowledged: number;
          expired: number;
          deadLettered: number;
          dropped: number;
        };
      }>;
    };
  };
  /** remove what a topic retains, what is scheduled for it and what waits in its subscriptions */
  "topics.purge": {
    route: "POST /topics/{name}/purge";
    input: {
      /** the topic's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      name: string;
      /** how many messages were removed */
      removed: number;
    };
  };
  /** purge a topic, and end its subscriptions */
  "topics.delete": {
    route: "DELETE /topics/{name}";
    input: {
      /** the topic's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      name: string;
      /** how many messages were removed */
      removed: number;
      subscriptionsEnded: number;
    };
  };
  /** declare a queue, with settings of its own */
  "queues.create": {
    route: "PUT /queues/{name}";
    takesJson: true;
    input: {
      /** the queue's name */
      name: string;
      /** as under queues in the configuration, such as "maxMessages: 1000, ttl: 1h" */
      settings?: {
        [name: string]: unknown;
      };
      /** only say what would happen */
      dryRun?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      /** all that it has been given through the API */
      settings: {
        [name: string]: unknown;
      };
      /** what happens to messages that are waiting */
      messages: Array<{
        vhost: string;
        destination: string;
        subscription: string | null;
        /** the setting that has this effect */
        setting: string;
        outcome: "drop" | "dead-letter" | "block" | "reject" | "disconnect" | "overflow";
        /** how many are dropped or dead-lettered, or else how many are over the limit */
        messages: number;
        /** how long consumers have to take them first */
        afterMs: number;
      }>;
      applied: boolean;
    };
  };
  /** change a queue's own settings */
  "queues.change": {
    route: "PATCH /queues/{name}";
    takesJson: true;
    input: {
      /** the queue's name */
      name: string;
      /** as under queues in the configuration, such as "maxMessages: 1000, ttl: 1h"; null takes one away */
      settings: {
        [name: string]: unknown;
      };
      /** only say what would happen */
      dryRun?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      /** all that it has been given through the API */
      settings: {
        [name: string]: unknown;
      };
      /** what happens to messages that are waiting */
      messages: Array<{
        vhost: string;
        destination: string;
        subscription: string | null;
        /** the setting that has this effect */
        setting: string;
        outcome: "drop" | "dead-letter" | "block" | "reject" | "disconnect" | "overflow";
        /** how many are dropped or dead-lettered, or else how many are over the limit */
        messages: number;
        /** how long consumers have to take them first */
        afterMs: number;
      }>;
      applied: boolean;
    };
  };
  /** declare a topic, with settings of its own */
  "topics.create": {
    route: "PUT /topics/{name}";
    takesJson: true;
    input: {
      /** the topic's name */
      name: string;
      /** as under topics in the configuration, such as "maxMessages: 1000, ttl: 1h" */
      settings?: {
        [name: string]: unknown;
      };
      /** only say what would happen */
      dryRun?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      /** all that it has been given through the API */
      settings: {
        [name: string]: unknown;
      };
      /** what happens to messages that are waiting */
      messages: Array<{
        vhost: string;
        destination: string;
        subscription: string | null;
        /** the setting that has this effect */
        setting: string;
        outcome: "drop" | "dead-letter" | "block" | "reject" | "disconnect" | "overflow";
        /** how many are dropped or dead-lettered, or else how many are over the limit */
        messages: number;
        /** how long consumers have to take them first */
        afterMs: number;
      }>;
      applied: boolean;
    };
  };
  /** change a topic's own settings */
  "topics.change": {
    route: "PATCH /topics/{name}";
    takesJson: true;
    input: {
      /** the topic's name */
      name: string;
      /** as under topics in the configuration, such as "maxMessages: 1000, ttl: 1h"; null takes one away */
      settings: {
        [name: string]: unknown;
      };
      /** only say what would happen */
      dryRun?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      /** all that it has been given through the API */
      settings: {
        [name: string]: unknown;
      };
      /** what happens to messages that are waiting */
      messages: Array<{
        vhost: string;
        destination: string;
        subscription: string | null;
        /** the setting that has this effect */
        setting: string;
        outcome: "drop" | "dead-letter" | "block" | "reject" | "disconnect" | "overflow";
        /** how many are dropped or dead-lettered, or else how many are over the limit */
        messages: number;
        /** how long consumers have to take them first */
        afterMs: number;
      }>;
      applied: boolean;
    };
  };
  /** list the exchanges, by name */
  "exchanges.list": {
    route: "GET /exchanges";
    input: {
      /** only those with this text in their name, in upper or lower case */
      search?: string;
      /** the greatest first, by one of bindingCount */
      sort?: "bindingCount";
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        name: string;
        type: string;
        durable: boolean;
        autoDelete: boolean;
        internal: boolean;
        /** whether the configuration names it */
        declared: boolean;
        /** bindings of which it is the source */
        bindingCount: number;
        arguments: {
          [name: string]: unknown;
        };
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** show how an exchange was declared */
  "exchanges.inspect": {
    route: "GET /exchanges/{name}";
    input: {
      /** the exchange's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      type: string;
      durable: boolean;
      autoDelete: boolean;
      internal: boolean;
      /** whether the configuration names it */
      declared: boolean;
      /** bindings of which it is the source */
      bindingCount: number;
      arguments: {
        [name: string]: unknown;
      };
    };
  };
  /** declare a durable exchange */
  "exchanges.create": {
    route: "PUT /exchanges/{name}";
    takesJson: true;
    input: {
      /** the exchange's name */
      name: string;
      /** direct, fanout, topic, headers, x-consistent-hash, x-delayed-message (default: direct) */
      type?: "direct" | "fanout" | "topic" | "headers" | "x-consistent-hash" | "x-delayed-message";
      /** only other exchanges may send to it */
      internal?: boolean;
      /** it ends with its last binding */
      autoDelete?: boolean;
      /** such as "alternate-exchange: unrouted" */
      arguments?: {
        [name: string]: unknown;
      };
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      type: string;
      durable: boolean;
      autoDelete: boolean;
      internal: boolean;
      /** whether the configuration names it */
      declared: boolean;
      /** bindings of which it is the source */
      bindingCount: number;
      arguments: {
        [name: string]: unknown;
      };
    };
  };
  /** delete an exchange, with its bindings */
  "exchanges.delete": {
    route: "DELETE /exchanges/{name}";
    input: {
      /** the exchange's name */
      name: string;
      /** refuse if it has bindings */
      ifUnused?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      /** bindings of which it is the source */
      bindingCount: number;
    };
  };
  /** list the bindings, by exchange */
  "bindings.list": {
    route: "GET /bindings";
    input: {
      /** only those from this exchange */
      exchange?: string;
      /** only those to this queue */
      queue?: string;
      /** only those to this exchange */
      toExchange?: string;
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        exchange: string;
        queue: string | null;
        toExchange: string | null;
        key: string;
        arguments: {
          [name: string]: unknown;
        };
        /** whether the configuration names it */
        declared: boolean;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** bind a queue or an exchange to an exchange */
  "bindings.create": {
    route: "POST /exchanges/{exchange}/bindings";
    takesJson: true;
    input: {
      /** the exchange that it leads from */
      exchange: string;
      /** the queue that it leads to */
      queue?: string;
      /** the exchange that it leads to */
      toExchange?: string;
      /** the routing key, or its pattern */
      key?: string;
      /** for a headers exchange, such as "x-match: any, format: pdf" */
      arguments?: {
        [name: string]: unknown;
      };
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      exchange: string;
      queue: string | null;
      toExchange: string | null;
      key: string;
      arguments: {
        [name: string]: unknown;
      };
      /** whether the configuration names it */
      declared: boolean;
    };
  };
  /** remove a binding */
  "bindings.delete": {
    route: "POST /exchanges/{exchange}/unbind";
    takesJson: true;
    input: {
      /** the exchange that it leads from */
      exchange: string;
      /** the queue that it leads to */
      queue?: string;
      /** the exchange that it leads to */
      toExchange?: string;
      /** the routing key, or its pattern */
      key?: string;
      /** for a headers exchange, such as "x-match: any, format: pdf" */
      arguments?: {
        [name: string]: unknown;
      };
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      exchange: string;
      queue: string | null;
      toExchange: string | null;
      key: string;
      arguments: {
        [name: string]: unknown;
      };
      /** whether the configuration names it */
      declared: boolean;
    };
  };
  /** stop a queue's deliveries; it still takes messages */
  "queues.pause": {
    route: "POST /queues/{name}/pause";
    input: {
      /** the queue's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      paused: boolean;
    };
  };
  /** pause each subscription that a topic has now */
  "topics.pause": {
    route: "POST /topics/{name}/pause";
    input: {
      /** the topic's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      paused: boolean;
      subscriptionCount: number;
    };
  };
  /** let a paused queue deliver again */
  "queues.resume": {
    route: "POST /queues/{name}/resume";
    input: {
      /** the queue's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      paused: boolean;
    };
  };
  /** resume each subscription that a topic has now */
  "topics.resume": {
    route: "POST /topics/{name}/resume";
    input: {
      /** the topic's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      paused: boolean;
      subscriptionCount: number;
    };
  };
  /** list the subscriptions, MQTT sessions among them */
  "subscriptions.list": {
    route: "GET /subscriptions";
    input: {
      /** only those that name this topic */
      topic?: string;
      /** only those with this text in their name, client id or topics, in upper or lower case */
      search?: string;
      /** the greatest first, by one of ready, unacknowledged, scheduled, consumers, bytes, enqueued, acknowledged */
      sort?: "ready" | "unacknowledged" | "scheduled" | "consumers" | "bytes" | "enqueued" | "acknowledged";
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** add up to five minutes of each queue's depth and rates */
      series?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        id: string;
        name: string | null;
        clientId: string | null;
        owner: string | null;
        /** its first 100 topics or patterns */
        topics: Array<string>;
        durable: boolean;
        shared: boolean;
        paused: boolean;
        selector: string | null;
        /** messages that wait for a consumer */
        ready: number;
        /** messages that a consumer or a transaction holds */
        unacknowledged: number;
        /** messages that wait for their time, or for a retry */
        scheduled: number;
        consumers: number;
        /** the size of all its messages */
        bytes: number;
        /** since the broker started */
        counters: {
          enqueued: number;
          delivered: number;
          acknowledged: number;
          expired: number;
          deadLettered: number;
          dropped: number;
        };
        /** milliseconds since its oldest ready or unacknowledged message came */
        oldestAge: number | null;
        /** messages a second, over the last five seconds */
        rates: {
          enqueued: number;
          delivered: number;
          acknowledged: number;
        };
        /** up to five minutes of its depth and rates; null if it has been quiet for so long */
        series?: {
          /** when the first point's step began */
          start: string;
          /** the milliseconds from one point to the next */
          step: number;
          depth: Array<number>;
          enqueued: Array<number>;
          acknowledged: Array<number>;
        } | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** show a subscription's figures and the settings in effect */
  "subscriptions.inspect": {
    route: "GET /subscriptions/{id}";
    input: {
      /** the subscription's id */
      id: string;
      /** the virtual host (default: /) */
      vhost?: string;
      /** add up to five minutes of each queue's depth and rates */
      series?: boolean;
    };
    output: {
      id: string;
      name: string | null;
      clientId: string | null;
      owner: string | null;
      /** its first 100 topics or patterns */
      topics: Array<string>;
      durable: boolean;
      shared: boolean;
      paused: boolean;
      selector: string | null;
      /** messages that wait for a consumer */
      ready: number;
      /** messages that a consumer or a transaction holds */
      unacknowledged: number;
      /** messages that wait for their time, or for a retry */
      scheduled: number;
      consumers: number;
      /** the size of all its messages */
      bytes: number;
      /** since the broker started */
      counters: {
        enqueued: number;
        delivered: number;
        acknowledged: number;
        expired: number;
        deadLettered: number;
        dropped: number;
      };
      /** milliseconds since its oldest ready or unacknowledged message came */
      oldestAge: number | null;
      /** messages a second, over the last five seconds */
      rates: {
        enqueued: number;
        delivered: number;
        acknowledged: number;
      };
      /** up to five minutes of its depth and rates; null if it has been quiet for so long */
      series?: {
        /** when the first point's step began */
        start: string;
        /** the milliseconds from one point to the next */
        step: number;
        depth: Array<number>;
        enqueued: Array<number>;
        acknowledged: Array<number>;
      } | null;
      /** the settings in effect, named as in the configuration, in milliseconds and bytes */
      policy: {
        [name: string]: unknown;
      };
    };
  };
  /** make a durable subscription, which collects from now on */
  "subscriptions.create": {
    route: "POST /topics/{topic}/subscriptions/{name}";
    takesJson: true;
    input: {
      /** the topic's name */
      topic: string;
      /** the subscription's name */
      name: string;
      /** the client that the name belongs to (default: all) */
      clientId?: string;
      /** let several consumers read it at once */
      shared?: boolean;
      /** the condition that a message must meet */
      selector?: string;
      /** the only user who may use it */
      owner?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      id: string;
      name: string | null;
      clientId: string | null;
      owner: string | null;
      /** its first 100 topics or patterns */
      topics: Array<string>;
      durable: boolean;
      shared: boolean;
      paused: boolean;
      selector: string | null;
      /** messages that wait for a consumer */
      ready: number;
      /** messages that a consumer or a transaction holds */
      unacknowledged: number;
      /** messages that wait for their time, or for a retry */
      scheduled: number;
      consumers: number;
      /** the size of all its messages */
      bytes: number;
      /** since the broker started */
      counters: {
        enqueued: number;
        delivered: number;
        acknowledged: number;
        expired: number;
        deadLettered: number;
        dropped: number;
      };
    };
  };
  /** give a durable subscription another selector or owner, and keep its messages */
  "subscriptions.change": {
    route: "PATCH /subscriptions/{id}";
    takesJson: true;
    input: {
      /** the subscription's id */
      id: string;
      /** the virtual host (default: /) */
      vhost?: string;
      /** the condition that a message must meet */
      selector?: string;
      /** the only user who may use it */
      owner?: string;
    };
    output: {
      id: string;
      name: string | null;
      clientId: string | null;
      owner: string | null;
      /** its first 100 topics or patterns */
      topics: Array<string>;
      durable: boolean;
      shared: boolean;
      paused: boolean;
      selector: string | null;
      /** messages that wait for a consumer */
      ready: number;
      /** messages that a consumer or a transaction holds */
      unacknowledged: number;
      /** messages that wait for their time, or for a retry */
      scheduled: number;
      consumers: number;
      /** the size of all its messages */
      bytes: number;
      /** since the broker started */
      counters: {
        enqueued: number;
        delivered: number;
        acknowledged: number;
        expired: number;
        deadLettered: number;
        dropped: number;
      };
    };
  };
  /** pause a subscription's deliveries */
  "subscriptions.pause": {
    route: "POST /subscriptions/{id}/pause";
    input: {
      /** the subscription's id */
      id: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      id: string;
      name: string | null;
      clientId: string | null;
      owner: string | null;
      /** its first 100 topics or patterns */
      topics: Array<string>;
      durable: boolean;
      shared: boolean;
      paused: boolean;
      selector: string | null;
      /** messages that wait for a consumer */
      ready: number;
      /** messages that a consumer or a transaction holds */
      unacknowledged: number;
      /** messages that wait for their time, or for a retry */
      scheduled: number;
      consumers: number;
      /** the size of all its messages */
      bytes: number;
      /** since the broker started */
      counters: {
        enqueued: number;
        delivered: number;
        acknowledged: number;
        expired: number;
        deadLettered: number;
        dropped: number;
      };
    };
  };
  /** resume a subscription's deliveries */
  "subscriptions.resume": {
    route: "POST /subscriptions/{id}/resume";
    input: {
      /** the subscription's id */
      id: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      id: string;
      name: string | null;
      clientId: string | null;
      owner: string | null;
      /** its first 100 topics or patterns */
      topics: Array<string>;
      durable: boolean;
      shared: boolean;
      paused: boolean;
      selector: string | null;
      /** messages that wait for a consumer */
      ready: number;
      /** messages that a consumer or a transaction holds */
      unacknowledged: number;
      /** messages that wait for their time, or for a retry */
      scheduled: number;
      consumers: number;
      /** the size of all its messages */
      bytes: number;
      /** since the broker started */
      counters: {
        enqueued: number;
        delivered: number;
        acknowledged: number;
        expired: number;
        deadLettered: number;
        dropped: number;
      };
    };
  };
  /** remove a subscription's waiting messages */
  "subscriptions.purge": {
    route: "POST /subscriptions/{id}/purge";
    input: {
      /** the subscription's id */
      id: string;
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      id: string;
      /** how many messages were removed */
      removed: number;
    };
  };
  /** delete a subscription with its messages, and end its consumers */
  "subscriptions.delete": {
    route: "DELETE /subscriptions/{id}";
    input: {
      /** the subscription's id */
      id: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      id: string;
      /** how many messages were removed */
      removed: number;
    };
  };
  /** list the clients' connections, oldest first */
  "connections.list": {
    route: "GET /connections";
    input: {
      /** only this user's */
      user?: string;
      /** only those with this text in their protocol, user, client id or address, in upper or lower case */
      search?: string;
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        id: string;
        protocol: string;
        user: string | null;
        clientId: string | null;
        address: string | null;
        connectedAt: string;
        consumers: number;
        unacknowledged: number;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** show one connection */
  "connections.inspect": {
    route: "GET /connections/{id}";
    input: {
      /** the connection's id */
      id: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      id: string;
      protocol: string;
      user: string | null;
      clientId: string | null;
      address: string | null;
      connectedAt: string;
      consumers: number;
      unacknowledged: number;
    };
  };
  /** close a connection; what it holds goes back to its queues */
  "connections.close": {
    route: "DELETE /connections/{id}";
    input: {
      /** the connection's id */
      id: string;
      /** what the client is told */
      reason?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      id: string;
      protocol: string;
      user: string | null;
      clientId: string | null;
      address: string | null;
      connectedAt: string;
      consumers: number;
      unacknowledged: number;
    };
  };
  /** list the consumers, and what each holds */
  "consumers.list": {
    route: "GET /consumers";
    input: {
      /** only this queue's */
      queue?: string;
      /** only this connection's */
      connection?: string;
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        id: string;
        connection: string;
        protocol: string;
        user: string | null;
        clientId: string | null;
        address: string | null;
        sources: Array<string>;
        subscription: string | null;
        selector: string | null;
        browsing: boolean;
        exclusive: boolean;
        delivered: number;
        unacknowledged: number;
        unacknowledgedSince: string | null;
        /** how many more it would take now; null for any number */
        room: number | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** close a consumer; what it holds goes back to its queues */
  "consumers.close": {
    route: "DELETE /consumers/{id}";
    input: {
      /** the consumer's id */
      id: string;
      /** what the client is told */
      reason?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      id: string;
      connection: string;
      protocol: string;
      user: string | null;
      clientId: string | null;
      address: string | null;
      sources: Array<string>;
      subscription: string | null;
      selector: string | null;
      browsing: boolean;
      exclusive: boolean;
      delivered: number;
      unacknowledged: number;
      unacknowledgedSince: string | null;
      /** how many more it would take now; null for any number */
      room: number | null;
    };
  };
  /** list the bridges to and from other brokers */
  "bridges.list": {
    route: "GET /bridges";
    input: {
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        name: string;
        direction: "in" | "out";
        /** the address in use or last tried, without its login */
        url: string;
        from: string;
        to: string;
        /** waiting is for the next attempt to connect */
        state: "connecting" | "connected" | "waiting";
        /** when it connected, or ceased to be connected */
        since: string;
        /** messages taken from the source and not yet confirmed */
        inFlight: number;
        /** messages that the target has confirmed, since the bridge started */
        forwarded: number;
        /** attempts that were refused */
        refused: number;
        deadLettered: number;
        /** a topic's messages that were echoes, or not selected */
        skipped: number;
        /** how often it has connected */
        connections: number;
        /** it stays after the bridge has recovered */
        lastError: string | null;
        lastErrorAt: string | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** list the users, by name */
  "users.list": {
    route: "GET /users";
    input: {
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
    };
    output: {
      items: Array<{
        name: string;
        groups: Array<string>;
        hasPassword: boolean;
        /** whether it is in the configuration, and so can be changed only there */
        configured: boolean;
        /** null where limits.perUser applies */
        connections: number | "unlimited" | null;
        /** null where limits.perUser applies */
        sendRate: number | "unlimited" | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** show a user's groups and limits */
  "users.inspect": {
    route: "GET /users/{name}";
    input: {
      /** the user's name */
      name: string;
    };
    output: {
      name: string;
      groups: Array<string>;
      hasPassword: boolean;
      /** whether it is in the configuration, and so can be changed only there */
      configured: boolean;
      /** null where limits.perUser applies */
      connections: number | "unlimited" | null;
      /** null where limits.perUser applies */
      sendRate: number | "unlimited" | null;
    };
  };
  /** add a user */
  "users.create": {
    route: "POST /users/{name}";
    takesJson: true;
    input: {
      /** the user's name */
      name: string;
      password?: string;
      /** its groups, with commas between them */
      groups?: Array<string>;
      /** how many connections it may have at once */
      connections?: "unlimited" | number;
      /** how many messages a second it may send */
      sendRate?: "unlimited" | number;
    };
    output: {
      name: string;
      groups: Array<string>;
      hasPassword: boolean;
      /** whether it is in the configuration, and so can be changed only there */
      configured: boolean;
      /** null where limits.perUser applies */
      connections: number | "unlimited" | null;
      /** null where limits.perUser applies */
      sendRate: number | "unlimited" | null;
    };
  };
  /** change a user's password, groups or limits, on live connections too */
  "users.change": {
    route: "PATCH /users/{name}";
    takesJson: true;
    input: {
      /** the user's name */
      name: string;
      password?: string;
      /** its groups, with commas between them */
      groups?: Array<string>;
      /** how many connections it may have at once */
      connections?: "unlimited" | number;
      /** how many messages a second it may send */
      sendRate?: "unlimited" | number;
    };
    output: {
      name: string;
      groups: Array<string>;
      hasPassword: boolean;
      /** whether it is in the configuration, and so can be changed only there */
      configured: boolean;
      /** null where limits.perUser applies */
      connections: number | "unlimited" | null;
      /** null where limits.perUser applies */
      sendRate: number | "unlimited" | null;
    };
  };
  /** delete a user, and close its connections */
  "users.delete": {
    route: "DELETE /users/{name}";
    input: {
      /** the user's name */
      name: string;
    };
    output: {
      name: string;
    };
  };
  /** list the rules in force */
  "permissions.list": {
    route: "GET /permissions";
    input: {
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        /** its place in the configuration's list, from 1 */
        rule: number;
        user: Array<string>;
        group: Array<string>;
        allow: Array<string>;
        on: Array<string>;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** say whether a user may do something, and by which rule */
  "permissions.check": {
    route: "GET /permissions/{user}/{action}/{destination}";
    input: {
      /** the user's name */
      user: string;
      /** send, receive, browse, create, manage */
      action: "send" | "receive" | "browse" | "create" | "manage";
      /** such as queue:orders, topic:prices.# or exchange:logs */
      destination: string;
      /** the groups that would come with the login, as from LDAP */
      groups?: Array<string>;
      /** the client id that it would give */
      clientId?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      user: string;
      action: string;
      destination: string;
      allowed: boolean;
      /** the rule that allows it; null if none does, or none is needed */
      rule: number | null;
    };
  };
  /** list the latest thousand admin actions and refusals, oldest first */
  "audit.list": {
    route: "GET /audit";
    input: {
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
    };
    output: {
      items: Array<{
        number: number;
        at: string;
        event: string;
        [name: string]: unknown;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** list a queue's messages in the order of their coming, and take none */
  "messages.list": {
    route: "GET /queues/{name}/messages";
    input: {
      /** the queue's name */
      name: string;
      /** only the messages that match this */
      selector?: string;
      /** only those that are ready, unacknowledged or scheduled */
      state?: "ready" | "unacknowledged" | "scheduled";
      /** only dead letters with this reason, such as rejected */
      reason?: string;
      /** only those that died in this queue (orders) or topic (topic:t) */
      origin?: string;
      /** only those that died in the subscription with this name */
      subscription?: string;
      /** the most bytes of a body to show */
      preview?: number;
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        /** the broker's id for it */
        id: string;
        /** where it was sent */
        destination: string;
        persistent: boolean;
        priority: number;
        receivedAt: string;
        expiresAt: string | null;
        /** how many deliveries came before */
        deliveryCount: number;
        headers: {
          /** the sender's own id for it */
          messageId?: string;
          correlationId?: string;
          replyTo?: string;
          type?: string;
          timestamp?: string;
          contentType?: string;
          contentEncoding?: string;
          user?: string;
          group?: string;
          groupSequence?: number;
          lastValueKey?: string;
        };
        /** binary is base64, and a number that JSON would round is text */
        properties: {
          [name: string]: unknown;
        };
        bodyKind: "empty" | "text" | "bytes" | "map" | "stream" | "object" | "value";
        /** the size of the whole body */
        bodyBytes: number;
        /** a map, a stream or a typed value is written as JSON */
        body: string;
        encoding: "utf8" | "base64";
        /** whether `body` is only the start of it */
        truncated: boolean;
        /** its place in this queue */
        position: number;
        /** unacknowledged: a consumer or a transaction has it */
        state: "ready" | "unacknowledged" | "scheduled";
        /** for one that is scheduled */
        dueAt: string | null;
        /** for a dead letter */
        death: {
          reason: string;
          origin: string;
          subscription: string | null;
        } | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** show one of a queue's messages, and leave it there */
  "messages.inspect": {
    route: "GET /queues/{name}/messages/{id}";
    input: {
      /** the queue's name */
      name: string;
      /** the broker's id for the message */
      id: string;
      /** its position as listed, which saves a search and tells messages with the same id apart */
      position?: number;
      /** the most bytes of a body to show */
      preview?: number;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** the broker's id for it */
      id: string;
      /** where it was sent */
      destination: string;
      persistent: boolean;
      priority: number;
      receivedAt: string;
      expiresAt: string | null;
      /** how many deliveries came before */
      deliveryCount: number;
      headers: {
        /** the sender's own id for it */
        messageId?: string;
        correlationId?: string;
        replyTo?: string;
        type?: string;
        timestamp?: string;
        contentType?: string;
        contentEncoding?: string;
        user?: string;
        group?: string;
        groupSequence?: number;
        lastValueKey?: string;
      };
      /** binary is base64, and a number that JSON would round is text */
      properties: {
        [name: string]: unknown;
      };
      bodyKind: "empty" | "text" | "bytes" | "map" | "stream" | "object" | "value";
      /** the size of the whole body */
      bodyBytes: number;
      /** a map, a stream or a typed value is written as JSON */
      body: string;
      encoding: "utf8" | "base64";
      /** whether `body` is only the start of it */
      truncated: boolean;
      /** its place in this queue */
      position: number;
      /** unacknowledged: a consumer or a transaction has it */
      state: "ready" | "unacknowledged" | "scheduled";
      /** for one that is scheduled */
      dueAt: string | null;
      /** for a dead letter */
      death: {
        reason: string;
        origin: string;
        subscription: string | null;
      } | null;
    };
  };
  /** download a message's whole body, and leave it there */
  "messages.body": {
    route: "GET /queues/{name}/messages/{id}/body";
    httpOnly: true;
    input: {
      /** the queue's name */
      name: string;
      /** the broker's id for the message */
      id: string;
      /** its position as listed, which saves a search and tells messages with the same id apart */
      position?: number;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: never;
  };
  /** move ready and scheduled messages to another queue, or to a topic */
  "messages.move": {
    route: "POST /queues/{name}/move";
    takesJson: true;
    input: {
      /** the queue's name */
      name: string;
      /** where they go: a queue (orders) or a topic (topic:prices) */
      to: string;
      /** the broker's ids for the messages, with commas between them */
      ids?: Array<string>;
      /** its position as listed, which saves a search and tells messages with the same id apart */
      position?: number;
      /** only the messages that match this */
      selector?: string;
      /** only dead letters with this reason, such as rejected */
      reason?: string;
      /** only those that died in this queue (orders) or topic (topic:t) */
      origin?: string;
      /** only those that died in the subscription with this name */
      subscription?: string;
      /** every message */
      all?: boolean;
      /** only count them */
      dryRun?: boolean;
      /** at most so many a second */
      rate?: number;
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      /** how many messages it dealt with, or in a dry run would */
      count: number;
      dryRun: boolean;
      /** the ids that no ready or scheduled message had */
      missing: Array<string>;
      /** the chosen messages that stay where they are */
      skipped: Array<{
        cause: string;
        count: number;
      }>;
    };
  };
  /** copy ready and scheduled messages to another queue, or to a topic */
  "messages.copy": {
    route: "POST /queues/{name}/copy";
    takesJson: true;
    input: {
      /** the queue's name */
      name: string;
      /** where they go: a queue (orders) or a topic (topic:prices) */
      to: string;
      /** the broker's ids for the messages, with commas between them */
      ids?: Array<string>;
      /** its position as listed, which saves a search and tells messages with the same id apart */
      position?: number;
      /** only the messages that match this */
      selector?: string;
      /** only dead letters with this reason, such as rejected */
      reason?: string;
      /** only those that died in this queue (orders) or topic (topic:t) */
      origin?: string;
      /** only those that died in the subscription with this name */
      subscription?: string;
      /** every message */
      all?: boolean;
      /** only count them */
      dryRun?: boolean;
      /** at most so many a second */
      rate?: number;
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      /** how many messages it dealt with, or in a dry run would */
      count: number;
      dryRun: boolean;
      /** the ids that no ready or scheduled message had */
      missing: Array<string>;
      /** the chosen messages that stay where they are */
      skipped: Array<{
        cause: string;
        count: number;
      }>;
    };
  };
  /** delete ready and scheduled messages */
  "messages.delete": {
    route: "POST /queues/{name}/delete-messages";
    takesJson: true;
    input: {
      /** the queue's name */
      name: string;
      /** the broker's ids for the messages, with commas between them */
      ids?: Array<string>;
      /** its position as listed, which saves a search and tells messages with the same id apart */
      position?: number;
      /** only the messages that match this */
      selector?: string;
      /** only dead letters with this reason, such as rejected */
      reason?: string;
      /** only those that died in this queue (orders) or topic (topic:t) */
      origin?: string;
      /** only those that died in the subscription with this name */
      subscription?: string;
      /** every message */
      all?: boolean;
      /** only count them */
      dryRun?: boolean;
      /** at most so many a second */
      rate?: number;
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      /** how many messages it dealt with, or in a dry run would */
      count: number;
      dryRun: boolean;
      /** the ids that no ready or scheduled message had */
      missing: Array<string>;
      /** the chosen messages that stay where they are */
      skipped: Array<{
        cause: string;
        count: number;
      }>;
    };
  };
  /** count the dead letters, by where they died and why */
  "deadLetters.list": {
    route: "GET /dead-letters";
    input: {
      /** the queue that holds them (default: every dead-letter queue) */
      queue?: string;
      /** only the messages that match this */
      selector?: string;
      /** only dead letters with this reason, such as rejected */
      reason?: string;
      /** only those that died in this queue (orders) or topic (topic:t) */
      origin?: string;
      /** only those that died in the subscription with this name */
      subscription?: string;
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        /** the queue that holds them */
        queue: string;
        /** the queue or topic where they died */
        origin: string;
        subscription: string | null;
        reason: string;
        count: number;
        /** when the first of them died */
        firstAt: string | null;
        lastAt: string | null;
        /** what the consumer said of the last */
        description: string | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** send dead letters back to where they died */
  "deadLetters.retry": {
    route: "POST /dead-letters/retry";
    takesJson: true;
    input: {
      /** the queue that holds them (default: every dead-letter queue) */
      queue?: string;
      /** the broker's ids for the messages, with commas between them */
      ids?: Array<string>;
      /** its position as listed, which saves a search and tells messages with the same id apart */
      position?: number;
      /** only the messages that match this */
      selector?: string;
      /** only dead letters with this reason, such as rejected */
      reason?: string;
      /** only those that died in this queue (orders) or topic (topic:t) */
      origin?: string;
      /** only those that died in the subscription with this name */
      subscription?: string;
      /** every message */
      all?: boolean;
      /** only count them */
      dryRun?: boolean;
      /** at most so many a second */
      rate?: number;
      /** send copies, and leave the letters where they are */
      keep?: boolean;
      /** edit one letter: its new body */
      body?: string;
      /** of the new body (default: utf8) */
      encoding?: "utf8" | "base64";
      /** of the new body */
      contentType?: string;
      /** edit one letter: properties to set, as JSON; null removes one */
      properties?: {
        [name: string]: string | boolean | null | number;
      };
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      /** how many messages it dealt with, or in a dry run would */
      count: number;
      dryRun: boolean;
      /** the ids that no ready or scheduled message had */
      missing: Array<string>;
      /** the chosen messages that stay where they are */
      skipped: Array<{
        cause: string;
        count: number;
      }>;
    };
  };
  /** list the messages that wait for their time */
  "scheduled.list": {
    route: "GET /scheduled";
    input: {
      /** only those for this queue (orders) or topic (topic:prices) */
      destination?: string;
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        id: string;
        destination: string;
        /** the name of the subscription in which it waits, if any */
        subscription: string | null;
        dueAt: string;
        /** above 0 if it waits for a retry */
        attempts: number;
        recurrence: {
          cron?: string;
          /** in milliseconds */
          period?: number;
          /** how many deliveries follow the next; -1 for no end */
          repeat: number;
        } | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** cancel a scheduled message, with all its repeats */
  "scheduled.cancel": {
    route: "DELETE /scheduled/{id}";
    input: {
      /** the broker's id for the message */
      id: string;
      /** only those for this queue (orders) or topic (topic:prices) */
      destination?: string;
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      id: string;
      /** in how many places it was waiting */
      removed: number;
    };
  };
  /** deliver a scheduled message now */
  "scheduled.deliver": {
    route: "POST /scheduled/{id}/deliver";
    input: {
      /** the broker's id for the message */
      id: string;
      /** only those for this queue (orders) or topic (topic:prices) */
      destination?: string;
      /** the virtual host (default: /) */
      vhost?: string;
      /** answer at once with a job, which goes on by itself */
      background?: boolean;
    };
    output: {
      id: string;
      /** in how many places it was waiting */
      delivered: number;
    };
  };
  /** list the long work that is running or has lately ended, newest first */
  "jobs.list": {
    route: "GET /jobs";
    input: {
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        id: string;
        /** such as messages.move */
        operation: string;
        /** the queue or topic that it works on, if there is just one */
        subject: string | null;
        user: string | null;
        state: "running" | "done" | "cancelled" | "failed";
        startedAt: string;
        endedAt: string | null;
        /** how many messages it has to look at, as far as it knows */
        total: number;
        /** how many it has looked at */
        examined: number;
        /** how many it has moved, copied or removed */
        changed: number;
        /** what holds it up, such as room in a queue */
        waitingFor: string | null;
        /** once it is done, the operation's answer */
        result: {
          [name: string]: unknown;
        } | null;
        error: {
          code: string;
          detail: string;
        } | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** show how far a job has come, or how it ended */
  "jobs.inspect": {
    route: "GET /jobs/{id}";
    input: {
      /** the job's id */
      id: string;
      /** wait this long for it to end */
      wait?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      id: string;
      /** such as messages.move */
      operation: string;
      /** the queue or topic that it works on, if there is just one */
      subject: string | null;
      user: string | null;
      state: "running" | "done" | "cancelled" | "failed";
      startedAt: string;
      endedAt: string | null;
      /** how many messages it has to look at, as far as it knows */
      total: number;
      /** how many it has looked at */
      examined: number;
      /** how many it has moved, copied or removed */
      changed: number;
      /** what holds it up, such as room in a queue */
      waitingFor: string | null;
      /** once it is done, the operation's answer */
      result: {
        [name: string]: unknown;
      } | null;
      error: {
        code: string;
        detail: string;
      } | null;
    };
  };
  /** stop a job; what it has done stays done */
  "jobs.cancel": {
    route: "POST /jobs/{id}/cancel";
    input: {
      /** the job's id */
      id: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      id: string;
      /** such as messages.move */
      operation: string;
      /** the queue or topic that it works on, if there is just one */
      subject: string | null;
      user: string | null;
      state: "running" | "done" | "cancelled" | "failed";
      startedAt: string;
      endedAt: string | null;
      /** how many messages it has to look at, as far as it knows */
      total: number;
      /** how many it has looked at */
      examined: number;
      /** how many it has moved, copied or removed */
      changed: number;
      /** what holds it up, such as room in a queue */
      waitingFor: string | null;
      /** once it is done, the operation's answer */
      result: {
        [name: string]: unknown;
      } | null;
      error: {
        code: string;
        detail: string;
      } | null;
    };
  };
  /** list the XA transactions that wait for their manager */
  "transactions.list": {
    route: "GET /transactions";
    input: {
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        /** its format, global id and branch id, the last two in hexadecimal */
        xid: string;
        /** the last two if it was settled by hand */
        state: "prepared" | "committed" | "rolled-back";
        since: string;
        sends: number;
        receives: number;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** commit a prepared transaction by hand */
  "transactions.commit": {
    route: "POST /transactions/{xid}/commit";
    input: {
      /** as it is listed */
      xid: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      xid: string;
    };
  };
  /** roll a prepared transaction back by hand */
  "transactions.rollback": {
    route: "POST /transactions/{xid}/rollback";
    input: {
      /** as it is listed */
      xid: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      xid: string;
    };
  };
  /** forget a transaction that was settled by hand, and whose manager will not come back */
  "transactions.forget": {
    route: "DELETE /transactions/{xid}";
    input: {
      /** as it is listed */
      xid: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      xid: string;
    };
  };
  /** send the request's body to a queue, as a message */
  "queues.send": {
    route: "POST /queues/{name}/messages";
    httpOnly: true;
    input: {
      /** the queue's name */
      name: string;
      /** as a JSON object */
      properties?: {
        [name: string]: string | boolean | null | number;
      };
      /** the sender's own id for it (default: a new one) */
      messageId?: string;
      /** ties a reply to its request */
      correlationId?: string;
      /** a queue (replies) or topic (topic:replies) */
      replyTo?: string;
      /** what JMS calls its type, and AMQP 1.0 its subject */
      type?: string;
      /** whether it outlives a restart */
      persistent?: boolean;
      /** higher goes first (default: 4) */
      priority?: number;
      /** let it expire after this long, such as 30s */
      ttl?: string;
      /** hold it for this long before delivering it */
      delay?: string;
      /** hold it until this time, in ISO 8601 or milliseconds since 1970 */
      deliverAt?: string;
      /** the time between repeats */
      period?: string;
      /** how many more times to deliver it; -1 for no end */
      repeat?: string;
      /** deliver it at each of these times */
      cron?: string;
      /** a group's messages go to one consumer at a time, in order */
      group?: string;
      /** a repeat within the destination's window is confirmed and dropped */
      dedupId?: string;
      /** it replaces the waiting message with the same key */
      lastValueKey?: string;
      /** becomes a property, if it is valid W3C Trace Context */
      traceparent?: string;
      /** becomes a property with traceparent */
      tracestate?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** the broker's id for the message */
      id: string;
    };
  };
  /** send the request's body to a topic, as a message */
  "topics.send": {
    route: "POST /topics/{name}/messages";
    httpOnly: true;
    input: {
      /** the topic's name */
      name: string;
      /** as a JSON object */
      properties?: {
        [name: string]: string | boolean | null | number;
      };
      /** the sender's own id for it (default: a new one) */
      messageId?: string;
      /** ties a reply to its request */
      correlationId?: string;
      /** a queue (replies) or topic (topic:replies) */
      replyTo?: string;
      /** what JMS calls its type, and AMQP 1.0 its subject */
      type?: string;
      /** whether it outlives a restart */
      persistent?: boolean;
      /** higher goes first (default: 4) */
      priority?: number;
      /** let it expire after this long, such as 30s */
      ttl?: string;
      /** hold it for this long before delivering it */
      delay?: string;
      /** hold it until this time, in ISO 8601 or milliseconds since 1970 */
      deliverAt?: string;
      /** the time between repeats */
      period?: string;
      /** how many more times to deliver it; -1 for no end */
      repeat?: string;
      /** deliver it at each of these times */
      cron?: string;
      /** a group's messages go to one consumer at a time, in order */
      group?: string;
      /** a repeat within the destination's window is confirmed and dropped */
      dedupId?: string;
      /** it replaces the waiting message with the same key */
      lastValueKey?: string;
      /** make it the retained message, or end that */
      retain?: "keep" | "clear";
      /** becomes a property, if it is valid W3C Trace Context */
      traceparent?: string;
      /** becomes a property with traceparent */
      tracestate?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** the broker's id for the message */
      id: string;
    };
  };
  /** take messages from a queue, each with a lease */
  "queues.receive": {
    route: "POST /queues/{name}/receive";
    httpOnly: true;
    input: {
      /** the queue's name */
      name: string;
      /** only the messages that match this */
      selector?: string;
      /** how long each message may stay unsettled */
      lease?: string;
      /** the most bytes of a body to include */
      preview?: number;
      /** the most messages to take */
      count?: number;
      /** wait this long for the first, such as 20s */
      wait?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      messages: Array<{
        /** the broker's id for it */
        id: string;
        /** where it was sent */
        destination: string;
        persistent: boolean;
        priority: number;
        receivedAt: string;
        expiresAt: string | null;
        /** how many deliveries came before */
        deliveryCount: number;
        headers: {
          /** the sender's own id for it */
          messageId?: string;
          correlationId?: string;
          replyTo?: string;
          type?: string;
          timestamp?: string;
          contentType?: string;
          contentEncoding?: string;
          user?: string;
          group?: string;
          groupSequence?: number;
          lastValueKey?: string;
        };
        /** binary is base64, and a number that JSON would round is text */
        properties: {
          [name: string]: unknown;
        };
        bodyKind: "empty" | "text" | "bytes" | "map" | "stream" | "object" | "value";
        /** the size of the whole body */
        bodyBytes: number;
        /** a map, a stream or a typed value is written as JSON */
        body: string;
        encoding: "utf8" | "base64";
        /** whether `body` is only the start of it */
        truncated: boolean;
        /** the queue that it comes from, or the topic that it was published to */
        source: string;
        /** names it when it is settled */
        lease: string;
        leaseExpiresAt: string;
      }>;
    };
  };
  /** take messages from a durable subscription, each with a lease */
  "topics.receive": {
    route: "POST /topics/{name}/receive";
    httpOnly: true;
    input: {
      /** the topic's name */
      name: string;
      /** the durable subscription's name; first use makes it */
      subscription: string;
      /** only the messages that match this */
      selector?: string;
      /** how long each message may stay unsettled */
      lease?: string;
      /** the most bytes of a body to include */
      preview?: number;
      /** the most messages to take */
      count?: number;
      /** wait this long for the first, such as 20s */
      wait?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      messages: Array<{
        /** the broker's id for it */
        id: string;
        /** where it was sent */
        destination: string;
        persistent: boolean;
        priority: number;
        receivedAt: string;
        expiresAt: string | null;
        /** how many deliveries came before */
        deliveryCount: number;
        headers: {
          /** the sender's own id for it */
          messageId?: string;
          correlationId?: string;
          replyTo?: string;
          type?: string;
          timestamp?: string;
          contentType?: string;
          contentEncoding?: string;
          user?: string;
          group?: string;
          groupSequence?: number;
          lastValueKey?: string;
        };
        /** binary is base64, and a number that JSON would round is text */
        properties: {
          [name: string]: unknown;
        };
        bodyKind: "empty" | "text" | "bytes" | "map" | "stream" | "object" | "value";
        /** the size of the whole body */
        bodyBytes: number;
        /** a map, a stream or a typed value is written as JSON */
        body: string;
        encoding: "utf8" | "base64";
        /** whether `body` is only the start of it */
        truncated: boolean;
        /** the queue that it comes from, or the topic that it was published to */
        source: string;
        /** names it when it is settled */
        lease: string;
        leaseExpiresAt: string;
      }>;
    };
  };
  /** remove a message that has been dealt with */
  "leases.acknowledge": {
    route: "POST /leases/{lease}/acknowledge";
    httpOnly: true;
    input: {
      /** as it came with the message */
      lease: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** the broker's id for the message */
      id: string;
    };
  };
  /** put a message back in its place */
  "leases.release": {
    route: "POST /leases/{lease}/release";
    httpOnly: true;
    input: {
      /** as it came with the message */
      lease: string;
      /** count a failed attempt */
      failed?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** the broker's id for the message */
      id: string;
    };
  };
  /** make a dead letter of a message */
  "leases.reject": {
    route: "POST /leases/{lease}/reject";
    httpOnly: true;
    input: {
      /** as it came with the message */
      lease: string;
      /** why */
      description?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** the broker's id for the message */
      id: string;
    };
  };
  /** keep a message for longer */
  "leases.extend": {
    route: "POST /leases/{lease}/extend";
    httpOnly: true;
    input: {
      /** as it came with the message */
      lease: string;
      /** the lease then ends this long from now */
      duration?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** names it when it is settled */
      lease: string;
      leaseExpiresAt: string;
    };
  };
  /** download a body that was too large to come with its message */
  "leases.body": {
    route: "GET /leases/{lease}/body";
    httpOnly: true;
    input: {
      /** as it came with the message */
      lease: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: never;
  };
  /** take a queue's messages as events, each with a lease */
  "queues.stream": {
    route: "POST /queues/{name}/stream";
    httpOnly: true;
    input: {
      /** the queue's name */
      name: string;
      /** only the messages that match this */
      selector?: string;
      /** how long each message may stay unsettled */
      lease?: string;
      /** the most bytes of a body to include */
      preview?: number;
      /** the most leases that it may have out */
      prefetch?: number;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: never;
  };
  /** take a durable subscription's messages as events, each with a lease */
  "topics.stream": {
    route: "POST /topics/{name}/stream";
    httpOnly: true;
    input: {
      /** the topic's name */
      name: string;
      /** the durable subscription's name; first use makes it */
      subscription: string;
      /** only the messages that match this */
      selector?: string;
      /** how long each message may stay unsettled */
      lease?: string;
      /** the most bytes of a body to include */
      preview?: number;
      /** the most leases that it may have out */
      prefetch?: number;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: never;
  };
  /** follow a topic or a pattern as Server-Sent Events */
  "topics.watch": {
    route: "GET /topics/{name}/stream";
    httpOnly: true;
    input: {
      /** the topic's name */
      name: string;
      /** only the messages that match this */
      selector?: string;
      /** the most bytes of a body to include */
      preview?: number;
      /** on a topic with a history: beginning, a position, a time, or how long ago */
      from?: string;
      /** go on after this event */
      lastEventId?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: never;
  };
  /** stream a backup of every virtual host, as of one sync */
  "store.backup": {
    route: "POST /store/backup";
    httpOnly: true;
    input: Record<never, never>;
    output: never;
  };
  /** show the brokers that share this one's store, and which is active */
  "group.show": {
    route: "GET /group";
    input: Record<never, never>;
    output: {
      name: string;
      /** as this broker advertises itself */
      url?: string;
      /** raised by each takeover; only on PostgreSQL */
      epoch?: number;
      /** whether PostgreSQL waits for a standby of its own */
      synchronousStandby?: boolean;
      /** none, unless the store is PostgreSQL */
      members: Array<{
        /** an absent one is forgotten after a day */
        state: "active" | "standby" | "absent";
        /** as it advertises itself */
        url?: string;
        /** its machine's name */
        host: string;
        version: string;
        startedAt: string;
        seenAt: string;
      }>;
    };
  };
  /** list the links to other brokers of the network */
  "links.list": {
    route: "GET /links";
    input: {
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        /** the other broker's; or its address, until it has answered */
        name: string;
        state: "up" | "down" | "outside-hours";
        /** out if this broker dials; messages go both ways */
        direction: "out" | "in";
        address: string | null;
        /** when it last came up or went down */
        since: string;
        /** messages that are pinned to it, until the other broker has stored them */
        waiting: number;
        /** messages, since this broker started */
        sent: number;
        received: number;
        /** the brokers that messages reach by way of it */
        reaches: Array<string>;
        /** why it is down */
        lastError: string | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** give up a link to a broker that will not come back */
  "links.delete": {
    route: "DELETE /links/{name}";
    input: {
      /** the other broker's */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      name: string;
      /** those that waited for it */
      messages: number;
    };
  };
  /** list the routes */
  "routes.list": {
    route: "GET /routes";
    input: {
      /** the most items that the page may have */
      limit?: number;
      /** the "next" of the page before */
      cursor?: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      items: Array<{
        name: string;
        /** a destination, or a kind of endpoint */
        from: string;
        /** those that its steps name */
        to: Array<string>;
        /** troubled while an endpoint, or its source, cannot be had */
        state: "running" | "troubled";
        /** messages that it has dealt with, since it started */
        taken: number;
        /** those of them that its first steps sent nowhere */
        dropped: number;
        /** attempts that failed */
        failures: number;
        deadLettered: number;
        /** messages in its own queues */
        waiting: number;
        /** it stays after the route has recovered */
        lastError: string | null;
        lastErrorAt: string | null;
      }>;
      /** the cursor for the next page, or null after the last */
      next: string | null;
    };
  };
  /** show the configuration in force, with its secrets hidden */
  "config.show": {
    route: "GET /config";
    input: Record<never, never>;
    output: {
      /** in milliseconds and bytes */
      config: {
        [name: string]: unknown;
      };
    };
  };
  /** show what a configuration would change, and what that would do to messages and connections */
  "config.plan": {
    route: "POST /config/plan";
    takesJson: true;
    input: {
      /** the whole configuration, in which no variable is replaced */
      config: {
        [name: string]: unknown;
      };
    };
    output: {
      changes: Array<{
        setting: string;
        /** absent for a setting that is added */
        from?: unknown;
        /** absent for a setting that is removed */
        to?: unknown;
        /** now; or only once it is in the broker's own file, and that is reloaded or the broker restarted */
        takesEffect: "now" | "reload" | "restart";
      }>;
      /** what happens to messages that are waiting */
      messages: Array<{
        vhost: string;
        destination: string;
        subscription: string | null;
        /** the setting that has this effect */
        setting: string;
        outcome: "drop" | "dead-letter" | "block" | "reject" | "disconnect" | "overflow";
        /** how many are dropped or dead-lettered, or else how many are over the limit */
        messages: number;
        /** how long consumers have to take them first */
        afterMs: number;
      }>;
      /** the connections that end */
      connections: Array<{
        vhost: string;
        user: string | null;
        protocol: string;
        address: string;
        reason: string;
      }>;
    };
  };
  /** put a configuration in force, until the next reload or restart */
  "config.apply": {
    route: "PUT /config";
    takesJson: true;
    input: {
      /** the whole configuration, in which no variable is replaced */
      config: {
        [name: string]: unknown;
      };
    };
    output: {
      changes: Array<{
        setting: string;
        /** absent for a setting that is added */
        from?: unknown;
        /** absent for a setting that is removed */
        to?: unknown;
        /** now; or only once it is in the broker's own file, and that is reloaded or the broker restarted */
        takesEffect: "now" | "reload" | "restart";
      }>;
      /** what happens to messages that are waiting */
      messages: Array<{
        vhost: string;
        destination: string;
        subscription: string | null;
        /** the setting that has this effect */
        setting: string;
        outcome: "drop" | "dead-letter" | "block" | "reject" | "disconnect" | "overflow";
        /** how many are dropped or dead-lettered, or else how many are over the limit */
        messages: number;
        /** how long consumers have to take them first */
        afterMs: number;
      }>;
      /** the connections that end */
      connections: Array<{
        vhost: string;
        user: string | null;
        protocol: string;
        address: string;
        reason: string;
      }>;
    };
  };
  /** have the broker read its own file again, as SIGHUP does */
  "config.reload": {
    route: "POST /config/reload";
    input: Record<never, never>;
    output: {
      changes: Array<{
        setting: string;
        /** absent for a setting that is added */
        from?: unknown;
        /** absent for a setting that is removed */
        to?: unknown;
        /** now; or only once it is in the broker's own file, and that is reloaded or the broker restarted */
        takesEffect: "now" | "reload" | "restart";
      }>;
      /** what happens to messages that are waiting */
      messages: Array<{
        vhost: string;
        destination: string;
        subscription: string | null;
        /** the setting that has this effect */
        setting: string;
        outcome: "drop" | "dead-letter" | "block" | "reject" | "disconnect" | "overflow";
        /** how many are dropped or dead-lettered, or else how many are over the limit */
        messages: number;
        /** how long consumers have to take them first */
        afterMs: number;
      }>;
      /** the connections that end */
      connections: Array<{
        vhost: string;
        user: string | null;
        protocol: string;
        address: string;
        reason: string;
      }>;
    };
  };
  /** show what has happened to a message, and where it is now */
  "messages.trace": {
    route: "GET /messages/{id}/trace";
    input: {
      /** the broker's id, the sender's message id (JMSMessageID), or a correlation id */
      id: string;
      /** which kind of id it is: id, messageId, correlationId (default: the broker's, or else both others) */
      by?: "id" | "messageId" | "correlationId";
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** oldest first */
      events: Array<{
        at: string;
        event: "sent" | "held" | "refused" | "duplicate" | "unrouted" | "rolled-back" | "derived" | "arrived" | "queued" | "scheduled" | "retained" | "delivered" | "released" | "failed" | "rejected" | "expired" | "copied" | "acknowledged" | "dead-lettered" | "dropped" | "due" | "purged" | "cancelled" | "moved" | "deleted" | "retried" | "forwarding" | "forwarded";
        /** where it happened, for a message that has crossed a link */
        broker?: string;
        /** that broker's id for the message */
        id: string;
        /** as in queue:orders; for a subscription, the message's topic */
        destination: string;
        subscription?: string;
        /** who sent it, or was given it */
        client?: {
          /** the connection's id */
          connection: string;
          protocol: string;
          user?: string;
          clientId?: string;
          address?: string;
        };
        /** the broker at the other end of the link that it crosses */
        link?: string;
        reason?: string;
        inTransaction?: boolean;
        /** the message from which this one was made, or its id before the link */
        originalId?: string;
        /** the operator who did it */
        user?: string;
        /** where the operator sent it */
        to?: string;
      }>;
      /** each queue, subscription or link that holds it at this moment */
      now: Array<{
        /** where it happened, for a message that has crossed a link */
        broker?: string;
        /** that broker's id for the message */
        id: string;
        /** as in queue:orders; for a subscription, the message's topic */
        destination: string;
        subscription?: string;
        /** who sent it, or was given it */
        client?: {
          /** the connection's id */
          connection: string;
          protocol: string;
          user?: string;
          clientId?: string;
          address?: string;
        };
        /** the broker at the other end of the link that it crosses */
        link?: string;
        state: "ready" | "unacknowledged" | "scheduled" | "retained" | "set-aside" | "forwarding";
        dueAt?: string;
      }>;
      /** false if the trace has lost the start, or another part */
      complete: boolean;
      /** true if there were more messages or events than one answer holds */
      truncated: boolean;
      /** the time back to which the trace reaches */
      since: string;
    };
  };
  /** say why a queue is not draining */
  "queues.explain": {
    route: "GET /queues/{name}/explain";
    input: {
      /** the queue's name */
      name: string;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** for programs; a later version may add more */
      cause: "empty" | "draining" | "paused" | "alarm" | "no-consumer" | "no-credit" | "unacknowledged" | "exclusive-consumer" | "selector" | "declined" | "group-retry" | "scheduled" | "prepared-transaction" | "open-transaction";
      /** one sentence, for people */
      explanation: string;
      /** the consumer's connection */
      client?: {
        /** the connection's id */
        connection: string;
        protocol: string;
        user?: string;
        clientId?: string;
        address?: string;
      };
      since?: string;
      until?: string;
      selector?: string;
      group?: string;
      xid?: string;
      alarm?: "memory" | "disk";
      name: string;
    };
  };
  /** show totals, rates, limits, the busiest queues, and what needs attention */
  "overview.show": {
    route: "GET /overview";
    input: {
      /** how many queues each list may have */
      top?: number;
      /** add up to five minutes of each queue's depth and rates */
      series?: boolean;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      at: string;
      totals: {
        queues: number;
        /** messages that wait for a consumer */
        ready: number;
        /** messages that a consumer or a transaction holds */
        unacknowledged: number;
        /** messages that wait for their time, or for a retry */
        scheduled: number;
        consumers: number;
        /** the size of all its messages */
        bytes: number;
        /** null for a caller who may not browse everything */
        connections: number | null;
      };
      /** messages a second, over the last five seconds */
      rates: {
        enqueued: number;
        delivered: number;
        acknowledged: number;
      };
      memory: {
        /** bytes that only consuming gives back */
        used: number;
        /** the part of limits.memory that those may take before the alarm */
        limit: number;
        /** all that the process has in memory */
        process: number;
      };
      /** null if the store has no disk */
      disk: {
        used: number;
        free: number;
        /** with less free than this, the alarm is raised */
        minFree: number;
      } | null;
      alarms: Array<"memory" | "disk">;
      /** by their rates, and then by depth */
      busiest: Array<{
        /** as in queue:orders; for a subscription, its topic */
        destination: string;
        subscription?: string;
        /** messages that wait for a consumer */
        ready: number;
        /** messages that a consumer or a transaction holds */
        unacknowledged: number;
        /** messages that wait for their time, or for a retry */
        scheduled: number;
        consumers: number;
        /** the size of all its messages */
        bytes: number;
        /** milliseconds since its oldest ready or unacknowledged message came */
        oldestAge: number | null;
        /** messages a second, over the last five seconds */
        rates: {
          enqueued: number;
          delivered: number;
          acknowledged: number;
        };
        /** up to five minutes of its depth and rates; null if it has been quiet for so long */
        series?: {
          /** when the first point's step began */
          start: string;
          /** the milliseconds from one point to the next */
          step: number;
          depth: Array<number>;
          enqueued: Array<number>;
          acknowledged: Array<number>;
        } | null;
      }>;
      /** alarms, and then the deepest of the queues and subscriptions that are stuck */
      attention: Array<{
        /** for programs; a later version may add more */
        cause: "empty" | "draining" | "paused" | "alarm" | "no-consumer" | "no-credit" | "unacknowledged" | "exclusive-consumer" | "selector" | "declined" | "group-retry" | "scheduled" | "prepared-transaction" | "open-transaction";
        /** one sentence, for people */
        explanation: string;
        /** the consumer's connection */
        client?: {
          /** the connection's id */
          connection: string;
          protocol: string;
          user?: string;
          clientId?: string;
          address?: string;
        };
        since?: string;
        until?: string;
        selector?: string;
        group?: string;
        xid?: string;
        alarm?: "memory" | "disk";
        /** as in queue:orders; for a subscription, its topic */
        destination?: string;
        subscription?: string;
      }>;
      /** how many there are in all */
      attentionCount: number;
    };
  };
  /** give the last hour by seconds, or the last day by minutes */
  "overview.history": {
    route: "GET /overview/history";
    input: {
      /** hour or day */
      span?: "hour" | "day";
      /** only so many of the latest */
      points?: number;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      /** when the first point's step began */
      start: string;
      /** the milliseconds from one point to the next */
      step: number;
      /** at the end of each step */
      ready: Array<number>;
      /** at the end of each step */
      unacknowledged: Array<number>;
      /** at the end of each step */
      scheduled: Array<number>;
      /** at the end of each step */
      connections: Array<number>;
      /** at the end of each step */
      memoryBytes: Array<number>;
      /** messages a second */
      enqueued: Array<number>;
      /** messages a second */
      delivered: Array<number>;
      /** messages a second */
      acknowledged: Array<number>;
      /** messages a second */
      expired: Array<number>;
      /** messages a second */
      deadLettered: Array<number>;
      /** messages a second */
      dropped: Array<number>;
    };
  };
  /** show who sends where, how it is routed and who consumes it, with rates */
  "flow.show": {
    route: "GET /flow";
    input: {
      /** the most edges that the graph may have */
      edges?: number;
      /** the virtual host (default: /) */
      vhost?: string;
    };
    output: {
      nodes: Array<{
        /** the same from one answer to the next */
        id: string;
        kind: "producer" | "exchange" | "topic" | "queue" | "subscription" | "consumer" | "link" | "bridge" | "route" | "endpoint";
        name: string;
        /** for a producer or a consumer */
        client?: {
          /** the connection's id */
          connection: string;
          protocol: string;
          user?: string;
          clientId?: string;
          address?: string;
        };
        /** for a queue or a subscription: the messages that it holds */
        depth?: number;
      }>;
      /** the busiest first */
      edges: Array<{
        from: string;
        to: string;
        kind: "send" | "route" | "binding" | "subscription" | "dead-letter" | "delivery";
        /** messages a second, over the last ten seconds at most */
        rate: number;
      }>;
      /** whether there are more edges */
      truncated: boolean;
      /** false if the trace is off, so that there are no producers and no rates */
      measured: boolean;
    };
  };
}
