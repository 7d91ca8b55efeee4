#include "kiln/thread_pool.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

namespace {

using Pool = std::unique_ptr<KilnThreadPool, decltype(&kiln_thread_pool_destroy)>;
using Body = std::function<void(size_t begin, size_t end)>;

Pool MakePool(int threads) { return {kiln_thread_pool_create(threads), kiln_thread_pool_destroy}; }

// As compiled code does.
void ParallelFor(const Pool &pool, size_t count, Body body) {
  KilnInstance instance = {};
  kiln_set_thread_pool(&instance, pool.get());
  instance.call.parallel_for(
      instance.call.pool,
      [](void *closure, size_t begin, size_t end) { (*static_cast<Body *>(closure))(begin, end); },
      &body, count);
}

bool DoesEachTileOnce(const Pool &pool, size_t count) {
  std::vector<int> visits(count);
  ParallelFor(pool, count, [&](size_t begin, size_t end) {
    EXPECT_LT(begin, end);
    for (size_t i = begin; i < end; ++i) ++visits[i];
  });
  return visits == std::vector<int>(count, 1);
}

// Each tile waits for all the others to begin, so each needs a thread of its own.
bool AllThreadsMeet(const Pool &pool, size_t threads) {
  std::atomic<size_t> arrived = 0;
  std::atomic<bool> met = true;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  ParallelFor(pool, threads, [&](size_t, size_t) {
    for (++arrived; arrived < threads && met; std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() > deadline) met = false;
    }
  });
  return met;
}

TEST(ThreadPoolTest, DoesEachTileOnce) {
  for (const int threads : {2, 3, 8}) {
    const Pool pool = MakePool(threads);
    for (size_t count = 0; count < 300; ++count) {
      ASSERT_TRUE(DoesEachTileOnce(pool, count)) << count << " tiles, " << threads << " threads";
    }
  }
}

TEST(ThreadPoolTest, CutsTheLargestCountWithoutOverflow) {
  std::atomic<size_t> total = 0;
  ParallelFor(MakePool(3), SIZE_MAX, [&](size_t begin, size_t end) {
    EXPECT_LT(begin, end);
    total += end - begin;
  });
  EXPECT_EQ(total, SIZE_MAX);
}

TEST(ThreadPoolTest, WorkersWakeFromSleep) {
  const Pool pool = MakePool(4);
  for (int round = 0; round < 3; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    // A worker that is just falling asleep may miss one job.
    bool met = false;
    for (int attempt = 0; attempt < 10 && !met; ++attempt) met = AllThreadsMeet(pool, 4);
    EXPECT_TRUE(met);
  }
}

TEST(ThreadPoolTest, ManyCallersShareOnePool) {
  const Pool pool = MakePool(3);
  std::vector<std::thread> callers(6);
  for (std::thread &caller : callers) {
    caller = std::thread([&] {
      for (size_t count = 1; count < 200; ++count) EXPECT_TRUE(DoesEachTileOnce(pool, count));
    });
  }
  for (std::thread &caller : callers) caller.join();
}

TEST(ThreadPoolTest, ATaskMayUseItsOwnPool) {
  const Pool pool = MakePool(2);
  ParallelFor(pool, 4, [&](size_t, size_t) { EXPECT_TRUE(DoesEachTileOnce(pool, 50)); });
}

// The wait status of a child that uses the pool and destroys it.
int UseInForkedChild(Pool &pool) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);  // Ends a deadlock.
    const bool is_right = DoesEachTileOnce(pool, 100) && DoesEachTileOnce(pool, 7);
    pool.reset();
    _exit(is_right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST(ThreadPoolTest, AForkedChildRunsAndDestroysIt) {
  Pool pool = MakePool(4);
  for (const int idle_milliseconds : {0, 1, 20}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(idle_milliseconds));
    EXPECT_EQ(UseInForkedChild(pool), 0);
    EXPECT_TRUE(DoesEachTileOnce(pool, 100));
  }
}

TEST(ThreadPoolTest, AChildMayBeForkedDuringARun) {
  Pool pool = MakePool(3);
  std::atomic<bool> has_begun = false, has_forked = false;
  std::thread runner([&] {
    ParallelFor(pool, 50, [&](size_t, size_t) {
      for (has_begun = true; !has_forked;) std::this_thread::yield();
    });
  });
  while (!has_begun) std::this_thread::yield();
  EXPECT_EQ(UseInForkedChild(pool), 0);
  has_forked = true;
  runner.join();
}

TEST(ThreadPoolTest, OneThreadOrNoPoolLeavesTheCallerAlone) {
  const Pool two = MakePool(2), one = MakePool(1);
  for (KilnThreadPool *pool : {one.get(), static_cast<KilnThreadPool *>(nullptr)}) {
    KilnInstance instance = {};
    kiln_set_thread_pool(&instance, two.get());
    kiln_set_thread_pool(&instance, pool);
    EXPECT_EQ(instance.call.parallel_for, nullptr);
  }
}

TEST(ThreadPoolTest, RefusesCountsOutOfRange) {
  for (const int threads : {-1, 0, 1025}) EXPECT_EQ(kiln_thread_pool_create(threads), nullptr);
  kiln_thread_pool_destroy(nullptr);
}

}  // namespace
