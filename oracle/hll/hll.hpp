// Everything that the library offers.
#pragma once

#include "hll/dense.hpp"
#include "hll/estimate.hpp"
#include "hll/hash.hpp"
#include "hll/model.hpp"
#include "hll/sparse.hpp"
#include "hll/value.hpp"
#include "hll/walk.hpp"
