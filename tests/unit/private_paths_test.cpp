#include "shim/report/private_paths.hpp"

#include <gtest/gtest.h>

namespace cudnnspy::report {
namespace {

TEST(PrivatePaths, AMessageKeepsOnlyTheLastPartOfEachPath) {
  EXPECT_EQ(without_folders("no '/home/ada/work/a.cubin' or /dev/nvidia0\n"),
            "no 'a.cubin' or nvidia0\n");
}

TEST(PrivatePaths, AHomeFolderIsNotKeptAsTheLastPart) {
  EXPECT_EQ(without_folders("no cache in '/home/ada' or /mnt/home/ada"), "no cache in '~' or ~");
}

}  // namespace
}  // namespace cudnnspy::report
