// All that the tracker knows: who offers which device, and who waits for one.
//
// It holds nothing that its callers cannot say again, so a tracker may restart at any time. Nor
// does it hold the leases. A device is free while its server offers a ticket, a grant takes the
// ticket away, and the server offers a new one when the session is over or its client has gone
// silent.
#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

#include "pool/tracker/messages.h"

namespace burnish::tracker {

// Any number of threads may use one.
class Ledger {
 public:
  // One connection's dealings, which are withdrawn with it.
  class Account {
   public:
    explicit Account(Ledger& ledger) : ledger_(ledger) {}
    Account(const Account&) = delete;
    Account& operator=(const Account&) = delete;
    ~Account();

    void describe(Server server);

    // False if it has too many on offer. A ticket that is on offer already stays as it is.
    bool offer(const std::string& key, const Offer& offer);
    Tickets unclaimed() const;

    // Joins the key's queue: by priority, and then in order of arrival.
    void claim(const std::string& key, double priority);

    // Nothing, if the claim is still pending at the deadline.
    std::optional<Offer> await_grant(Deadline deadline);

   private:
    friend class Ledger;

    Ledger& ledger_;
    std::optional<Offer> grant_;
    std::condition_variable is_granted_;
  };

  Summary summarize(const std::optional<std::string>& key) const;

 private:
  struct Offered {
    const Account* server;
    Offer offer;
  };

  struct Desk {
    std::list<Offered> offers;
    std::multimap<double, Account*, std::greater<>> claims;
  };

  Tickets tickets_of(const Account& server) const;
  void match(const std::string& key);

  mutable std::mutex mutex_;
  std::map<std::string, Desk> desks_;  // By key. None is empty.
  std::map<const Account*, Server> servers_;
};

}  // namespace burnish::tracker
